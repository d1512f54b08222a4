package cl

import "testing"

// BenchmarkFlushOutput is what each wait pays so that a kernel's printf is not lost.
func BenchmarkFlushOutput(b *testing.B) {
	for b.Loop() {
		FlushOutput()
	}
}
