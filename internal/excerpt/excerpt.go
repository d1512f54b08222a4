// Package excerpt tells whether some lines still stand in a file, wherever they have moved.
// Users' generated files hold its sums, so they never change.
package excerpt

import (
	"hash/crc32"
	"strings"
)

// Lines splits a text, and evens out what gofmt or a checkout may change: spaces and line ends.
func Lines(text []byte) (lines []string) {
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

// Sum is the checksum of some of [Lines].
func Sum(lines []string) uint32 { return crc32.ChecksumIEEE([]byte(strings.Join(lines, "\n"))) }

// Contains reports whether there are n lines in a row that have the given first one and sum.
func Contains(lines []string, first string, n int, sum uint32) bool {
	for i, line := range lines[:max(len(lines)+1-n, 0)] {
		if line == first && Sum(lines[i:i+n]) == sum {
			return true
		}
	}
	return false
}
