package algo

import (
	"errors"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/codegen"
)

// A workspace is memory that one call after another uses on a queue. It spares
// a small call all commands but its launches. Each part is made on first use.
type workspace struct {
	memory *compute.Buffer[byte] // the zeroed words, and then the small scratch memory
	used   int                   // bytes of that scratch memory

	tagged *compute.Buffer[uint64]
	tag    uint32

	tables []*table

	record      *compute.Buffer[uint64] // of a waiting call's faults
	recordDirty bool
	recordFlag  *uint64 // whose address it holds

	hostSlot  []byte
	hostSlots chan []byte // where that came from
	inFlight  bool        // a kernel of a call that failed may yet write to it

	lookups
	call        Call
	args        []any
	numbers     []*number
	numbersUsed int
}

const (
	// ZeroedWords is the length of [Call.Zeroed].
	ZeroedWords = 32 << 10
	// smallScratch is the bytes of scratch memory that a call gets without the pool.
	smallScratch = 256 << 10
	// scratchAlignment suits any vector, and starts a GPU's cache line.
	scratchAlignment = 128
	// maxTaggedWords serves a scan of 2^31 floats. A longer one hardly notices a fill.
	maxTaggedWords = 1 << 19
	// maxTag is what the top bits of a tagged word hold; see prefix_warp.h.
	maxTag = 1<<24 - 1
)

func (w *workspace) close() error {
	if w.hostSlot != nil && !w.inFlight {
		w.hostSlots <- w.hostSlot
	}
	err := errors.Join(w.memory.Close(), w.tagged.Close(), w.record.Close())
	for _, t := range w.tables {
		err = errors.Join(err, t.memory.Close())
	}
	return err
}

// fixed returns the workspace's zeroed words and small scratch memory.
func (c *Call) fixed() Buffer {
	if w := c.space; w.memory == nil && c.err == nil {
		var err error
		w.memory, err = compute.NewBuffer[byte](c.context, 4*ZeroedWords+smallScratch)
		c.Fail(err)
	}
	if c.err != nil {
		return Buffer{Type: Byte}
	}
	return BufferOf(c.space.memory)
}

// Zeroed returns [ZeroedWords] uints that are 0, and that each kernel must leave so.
func (c *Call) Zeroed() Buffer { return c.fixed().As(UInt).Slice(0, ZeroedWords) }

// Scratch returns n uninitialised elements, aligned for any vector, that last until the call's commands have ended.
func (c *Call) Scratch(t codegen.Scalar, n int) Buffer {
	size := RoundUp(n*t.Size, scratchAlignment)
	if w := c.space; size <= smallScratch-w.used {
		start := 4*ZeroedWords + w.used
		w.used += size
		return c.fixed().Slice(start, start+n*t.Size).As(t)
	}
	if c.err == nil {
		if b, err := compute.NewBuffer[byte](c.context, n*t.Size, c.state.pooled); !c.Fail(err) {
			c.scratch = append(c.scratch, b)
			return BufferOf(b).As(t)
		}
	}
	return Buffer{Type: t, Len: n}
}

// Tagged returns n ulongs for work-groups to publish results in, and a tag that none of
// them has in its top 24 bits. So they need no clearing. A kernel must store nothing but
// words with that tag, apart from a counter in the first word, which it leaves at 0.
func (c *Call) Tagged(n int) (Buffer, uint32) {
	w := c.space
	if n > maxTaggedWords {
		b := c.Scratch(ULong, n)
		c.Fill(b, 0)
		return b, 1
	}
	if (w.tagged.Len() < n || w.tag == maxTag) && c.err == nil {
		err := w.tagged.Close()
		c.Fail(err)
		w.tagged, err = compute.NewBuffer[uint64](c.context, min(max(2*n, 4096), maxTaggedWords))
		c.Fail(err)
		w.tag = 0
	}
	if c.err != nil {
		return Buffer{}, 0
	}
	w.tag++
	return BufferOf(w.tagged).Slice(0, n), w.tag
}
