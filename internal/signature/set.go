package signature

import (
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"github.com/clkit/clkit/internal/driver"
)

// Set holds the signatures of a program's kernels. It is immutable and safe for
// concurrent use.
type Set struct {
	encoded string
	entries []entry // by ascending name

	warnings      []string
	listsWarnings bool // the encoding has the list, which is optional
}

// entry is decoded on first use, since a process calls few of a large
// program's kernels and pays for Decode on every cache hit.
type entry struct {
	name, record string
	kernel       atomic.Pointer[Kernel]
}

// Names returns the kernels' names as the source has them, sorted.
func (s *Set) Names() []string {
	names := make([]string, len(s.entries))
	for i := range s.entries {
		names[i] = driver.AsWritten(s.entries[i].name)
	}
	slices.Sort(names)
	return names
}

// Kernel returns a kernel's signature, the same one on every call. It reports
// false if there is no such kernel or its record is damaged.
func (s *Set) Kernel(name string) (*Kernel, bool) {
	i, found := s.find(name)
	if !found {
		if i, found = s.find(driver.RenamePrefix + name); !found {
			return nil, false
		}
	}
	e := &s.entries[i]
	if e.kernel.Load() == nil {
		e.kernel.CompareAndSwap(nil, decodeKernel(e.name, e.record))
	}
	k := e.kernel.Load()
	return k, k != nil
}

func (s *Set) find(name string) (int, bool) {
	return sort.Find(len(s.entries), func(i int) int { return strings.Compare(name, s.entries[i].name) })
}

// Encode returns the set in the form that the package comment describes.
func (s *Set) Encode() []byte { return []byte(s.encoded) }
