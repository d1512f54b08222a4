package algo

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/codegen"
)

// A Result is where a kernel stores the one value that a call returns: the caller's
// buffer, pinned host memory, or scratch memory. A kernel takes it as RESULT(name).
type Result struct {
	buffer Buffer
	host   []byte
}

// Result returns the place for a result of the given type. A call has at most one.
func (c *Call) Result(t codegen.Scalar) Result {
	if into := c.opts.Into; into != nil {
		if into.Type != t {
			c.Fail(Invalid("the result is of type %s, and the buffer of Into holds %s", GoName(t), GoName(into.Type)))
		}
		return Result{buffer: *into}
	}
	if host := c.hostSlot(); host != nil {
		atomic.StoreUint64(&cl.Elements[uint64](host)[0], unwritten)
		return Result{Buffer{Type: t, Len: 1}, host}
	}
	return Result{buffer: c.Scratch(t, 1)}
}

// GoName returns what Go calls a type.
func GoName(t codegen.Scalar) string {
	if t == codegen.Half {
		return "compute.Half"
	}
	return t.Kind.String()
}

// Watch spares Fetch its wait for a result that is the last thing that the call's kernels
// read or write in the caller's buffers. It shows in host memory a few microseconds before the driver would say so.
func (c *Call) Watch(r Result) {
	if r.host == nil || c.chained || c.err != nil || c.space.inFlight || c.faults.explain != nil {
		return
	}
	const limit = 100 * time.Microsecond // the driver may be holding the launch back, or the result may look unwritten
	word := &cl.Elements[uint64](r.host)[0]
	for start := time.Now(); c.busy && time.Since(start) < limit; {
		c.busy = atomic.LoadUint64(word) == unwritten
	}
}

const unwritten = 0xa5a5a5a5a5a5a5a5

// Fetch waits for the result and returns it as it is stored. It returns nothing if the result stays on the device, or the call has failed.
func (c *Call) Fetch(r Result) Value {
	var v Value
	switch {
	case c.opts.Into != nil:
	case r.host != nil:
		c.wait()
		c.space.inFlight = c.err != nil
		v = slices.Clone(r.host[:r.buffer.Size()])
	default:
		v = Download[byte](c, r.buffer)
	}
	if c.err != nil {
		return nil
	}
	return v
}

func (c *Call) appendResult(args []any, r Result) []any {
	return append(c.appendBuffer(args, r.buffer), rawArgument(c, uint64(cl.Address(r.host))), c.intArgument(r.buffer.Type.Size))
}

// A Count is a Result that is a length or an index, in whichever index type the caller keeps it. A kernel takes it as COUNT(name).
type Count struct {
	Result
	least, most int
	explain     func(count int) error
	check       Check
}

// Count returns the place for a count of up to limit.
func (c *Call) Count(limit int) Count {
	t := Long
	if into := c.opts.Into; into != nil {
		if t = into.Type; t.Float || t.Size < 4 || !Holds(t, limit) {
			c.Fail(Invalid("the result is a count or an index up to %d, and the buffer of Into holds %s; use int64", limit, GoName(t)))
		}
	}
	return Count{Result: c.Result(t), most: limit}
}

// Within returns n as a count that is an error, which explain gives, unless it lies from least to most.
func (c *Call) Within(n Count, least, most int, explain func(count int) error) Count {
	if least <= 0 && most >= n.most {
		return n
	}
	if n.least, n.most, n.explain = least, most, explain; c.opts.Into != nil { // the host will not see it
		n.check = c.Check(func(_, count int64) error { return explain(int(count)) })
	}
	return n
}

// FetchCount is Fetch for a count. It returns the count even if that is the call's error.
func (c *Call) FetchCount(n Count) int {
	v := c.Fetch(n.Result)
	count := int(As[int64](v))
	if v != nil && n.explain != nil && (count < n.least || count > n.most) {
		c.finishFaults() // a fault may be the cause
		c.Fail(n.explain(count))
	}
	return count
}

type hostSlotsKey struct{}

// hostSlot returns the workspace's pinned memory that kernels can store to, or nil.
// Its first word is for a result, and its second says that there was a fault.
func (c *Call) hostSlot() []byte {
	w := c.space
	if !c.Features.HostAddresses || c.Path != WarpPath || c.state.severalDevices {
		return nil
	}
	if w.hostSlot != nil {
		return w.hostSlot
	}
	// The memory lasts as long as the context, since no command retains it.
	slots, err := compute.Once(c.ctx, c.context, hostSlotsKey{}, func() (chan []byte, error) {
		const count, size = 64, 64
		pinned, err := c.state.Allocator.NewPinned(count * size)
		if err != nil {
			return nil, err
		}
		c.state.Allocator.Register("pinned memory", pinned.Bytes, pinned.Free)
		slots := make(chan []byte, count)
		for slot := range slices.Chunk(pinned.Bytes, size) {
			slots <- slot
		}
		return slots, nil
	})
	if err == nil { // or else the result is read like any other memory
		select {
		case w.hostSlot = <-slots:
			w.hostSlots = slots
		default:
		}
	}
	return w.hostSlot
}
