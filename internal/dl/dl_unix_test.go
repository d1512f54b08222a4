//go:build !windows

package dl

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Goroutines that crowd into the system's loader change threads often.
func TestAFailureCarriesItsOwnReason(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for i := range 32 {
		group.Go(func() {
			name := filepath.Join(dir, fmt.Sprintf("libgone%d.so", i))
			for range 2000 {
				if _, err := Open(name); err == nil || !strings.Contains(err.Error(), name) {
					t.Errorf("Open(%s) gave the error %q, want one that names it", name, err)
					return
				}
			}
		})
	}
	group.Wait()
}
