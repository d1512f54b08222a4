package algo

import (
	"fmt"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/cl"
)

// Launch enqueues one of p's kernels as the next command. An argument is a [Buffer], an [Expression],
// a [Result], a [Count], a [Check], a [Value], a bool, a Go integer of 32 bits or more, or a compute.Local of uint32 or uint64.
func (c *Call) Launch(p Program, name string, grid compute.Range, args ...any) {
	if c.err != nil {
		return
	}
	k := c.kernel(p, name)
	if k.of == nil {
		return
	}
	defer k.of.Release()
	flat := c.space.args[:0]
	c.space.numbersUsed = 0
	for _, arg := range args {
		switch arg := arg.(type) {
		case Buffer:
			flat = c.appendBuffer(flat, arg)
		case Expression:
			flat = c.appendExpression(flat, arg)
		case Result:
			flat = c.appendResult(flat, arg)
		case Count:
			flat = append(c.appendCheck(c.appendResult(flat, arg.Result), arg.check), c.intArgument(arg.least), c.intArgument(arg.most))
		case Check:
			flat = c.appendCheck(flat, arg)
		case Offsets:
			flat = c.appendOffsets(flat, arg)
		case bool:
			flat = append(flat, Flag(arg))
		case Value:
			flat = append(flat, c.bytesArgument(arg))
		case int:
			flat = append(flat, c.intArgument(arg))
		case int32:
			flat = append(flat, rawArgument(c, arg))
		case int64:
			flat = append(flat, rawArgument(c, arg))
		case uint32:
			flat = append(flat, rawArgument(c, arg))
		case uint64:
			flat = append(flat, rawArgument(c, arg))
		case compute.Local[uint32]:
			flat = append(flat, arg)
		case compute.Local[uint64]:
			flat = append(flat, arg)
		default: // passing it on as it is would move every argument to the heap
			c.Fail(fmt.Errorf("argument %d of %s has a type that Launch does not take", len(flat), name))
		}
	}
	switch flat = c.appendOrigin(flat); {
	case c.err != nil:
	case c.chained:
		c.follow(c.queue.Launch(k.Kernel, grid.After(c.after...), flat...))
	default:
		c.follow(nil, c.queue.Enqueue(k.Kernel, grid, flat...))
	}
	clear(flat) // or the workspace would keep the caller's buffers from the collector
	c.space.args = flat
}

func (c *Call) appendBuffer(args []any, b Buffer) []any {
	memory, offset := c.place(b)
	return append(args, memory, c.intArgument(int(offset)))
}

// place returns the memory that a kernel gets for b, and b's offset in that.
func (c *Call) place(b Buffer) (memory any, offset int64) {
	if b.whole == nil {
		if c.Path == WarpPath { // its driver spends time on each buffer, used or not
			return bridge.Null(0), 0
		}
		b = c.Zeroed() // Mesa may read through a pointer in a branch that no work-item takes
	}
	if !c.state.severalDevices || b.Len == 0 {
		return b.whole, int64(b.offset)
	}
	// Another device may be writing the rest, so this one gets as little as its alignment allows.
	start := b.offset - b.offset%c.Limits.Alignment
	part, err := b.whole.Slice(start, b.offset+b.Size())
	c.Fail(err)
	return part, int64(b.offset - start)
}

// A number is room for one scalar argument. Boxing each anew would allocate, which is
// most of the host's time for a small call, so compute is handed pointers to these.
type number struct {
	whole bridge.Int
	raw   bridge.Bytes
}

func (c *Call) nextNumber() *number {
	w := c.space
	if w.numbersUsed++; w.numbersUsed > len(w.numbers) {
		w.numbers = append(w.numbers, new(number))
	}
	return w.numbers[w.numbersUsed-1]
}

// intArgument converts to any scalar parameter.
func (c *Call) intArgument(x int) *bridge.Int {
	n := c.nextNumber()
	n.whole = bridge.Int(x)
	return &n.whole
}

func (c *Call) bytesArgument(x []byte) *bridge.Bytes {
	n := c.nextNumber()
	n.raw = append(n.raw[:0], x...)
	return &n.raw
}

// rawArgument suits a parameter of x's size.
func rawArgument[T any](c *Call, x T) *bridge.Bytes { return c.bytesArgument(cl.Bytes([]T{x})) }
