package algo

import (
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/codegen"
)

// A table is device memory whose content follows from its key. It belongs to a workspace, so
// only one queue uses it, and the commands that fill it are in order with all that read it.
type table struct {
	key    any
	memory *compute.Buffer[byte]
	used   bool           // by the call that has the workspace now
	filled *compute.Event // of commands that may yet be cancelled, as they follow the caller's events
}

// A workspace keeps tables up to these limits, or those of its latest call if that needed more.
const (
	maxTableBytes = 32 << 20
	maxTables     = 64
)

// Table returns n elements that depend only on the comparable key, for kernels to read. Unless an earlier
// call on the queue has left them, fill enqueues the commands that make them.
func (c *Call) Table(key any, t codegen.Scalar, n int, fill func(Buffer)) Buffer {
	if c.err != nil || int64(n*t.Size) > c.Limits.GlobalMemory/16 { // too much to hold on to
		b := c.Scratch(t, n)
		if c.err == nil {
			fill(b)
		}
		return b
	}
	w := c.space
	var found *table
	if i := slices.IndexFunc(w.tables, func(t *table) bool { return t.key == key }); i >= 0 {
		found = w.tables[i]
		w.tables = slices.Delete(w.tables, i, i+1)
	}
	ready := found != nil && (found.used || found.isFilled())
	if found == nil {
		memory, err := compute.NewBuffer[byte](c.context, n*t.Size, compute.Uninitialized())
		if c.Fail(err) {
			return Buffer{Type: t, Len: n}
		}
		found = &table{key: key, memory: memory}
	}
	found.used, w.tables = true, append(w.tables, found) // the most recent is last
	b := BufferOf(found.memory).As(t)
	if !ready {
		fill(b)
		if found.filled = nil; c.chained && len(c.after) > 0 {
			found.filled = c.after[0]
		}
	}
	return b
}

func (t *table) isFilled() bool {
	if t.filled == nil {
		return true
	}
	select {
	case <-t.filled.Done():
		return t.filled.Err() == nil
	default:
		return false
	}
}

// trimTables frees the oldest tables, and those that a failed call may have left unfilled.
func (c *Call) trimTables() {
	w := c.space
	if len(w.tables) == 0 || !w.tables[len(w.tables)-1].used {
		return
	}
	bytes, count := 0, len(w.tables)
	for _, t := range w.tables {
		bytes += t.memory.Len()
	}
	w.tables = slices.DeleteFunc(w.tables, func(t *table) bool {
		drop := t.used && c.err != nil || !t.used && (bytes > maxTableBytes || count > maxTables)
		if t.used = false; drop {
			bytes, count = bytes-t.memory.Len(), count-1
			c.Fail(t.memory.Close()) // commands that still use it keep it until they end
		}
		return drop
	})
}
