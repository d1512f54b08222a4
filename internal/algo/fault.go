package algo

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
)

// A Check lets a kernel report a bad value and its position. A kernel takes it as CHECK(name).
// Of all that a call's kernels report, the one with the lowest position becomes its error.
// The zero Check ignores reports.
type Check struct{ id int32 }

// A record is the words that fault.h describes. They are all ones until there is a fault.
const (
	valueWords  = 4
	recordWords = valueWords + 4
	noFault     = math.MaxUint64
)

// faultRecord is where one call's kernels report.
type faultRecord struct {
	name     string
	buffer   Buffer
	flag     *uint64 // in host memory; a kernel that reports sets it
	deferred bool    // it is one of the queue's records, at slot
	slot     int
	explain  []explainer // by Check, from 1
}

// An explainer also gets the two values of a panic.
type explainer func(position, value, a, b int64) error

// Check returns a new check, whose faults explain turns into errors. That may run after the call has returned.
func (c *Call) Check(explain func(position, value int64) error) Check {
	return c.newCheck(func(position, value, _, _ int64) error { return explain(position, value) })
}

// PanicCheck is Check for the panics of a Go function.
func (c *Call) PanicCheck(explain func(panic [3]int64) error) Check {
	return c.newCheck(func(_, check, a, b int64) error { return explain([3]int64{check, a, b}) })
}

func (c *Call) newCheck(explain explainer) Check {
	f, w := &c.faults, c.space
	if f.explain == nil && c.err == nil {
		if f.name = c.opts.Name; c.opts.NoWait {
			// With no record left the call waits after all, which frees them.
			f.deferred = c.state.reserve(c, f)
			c.opts.NoWait = f.deferred
		}
		if !f.deferred && w.record == nil {
			var err error
			w.record, err = compute.NewBuffer[uint64](c.context, recordWords, compute.Uninitialized())
			w.recordDirty = !c.Fail(err)
		}
		if !f.deferred && c.err == nil {
			words := [recordWords]uint64{noFault, noFault, noFault, noFault, noFault, noFault}
			if host := c.hostSlot(); host != nil {
				f.flag, words[valueWords] = &cl.Elements[uint64](host)[1], uint64(cl.Address(host[8:]))
				atomic.StoreUint64(f.flag, 0)
			}
			if f.buffer = BufferOf(w.record); w.recordDirty || w.recordFlag != f.flag {
				c.write(f.buffer, cl.Bytes(slices.Clone(words[:])))
			}
			w.recordFlag = f.flag
			w.recordDirty = true // until it is seen to be clean
		}
	}
	f.explain = append(f.explain, explain)
	return Check{int32(len(f.explain))}
}

func (c *Call) appendCheck(args []any, check Check) []any {
	record := c.faults.buffer
	if check.id == 0 {
		record = Buffer{}
	}
	return append(c.appendBuffer(args, record), c.intArgument(int(check.id)))
}

// finishFaults reads the call's record, or leaves that to the next wait.
func (c *Call) finishFaults() {
	f := c.faults
	c.faults = faultRecord{}
	if f.deferred {
		c.state.leave(f)
	} else if f.explain != nil && c.err == nil {
		if f.flag != nil { // which spares the usual call a read
			if c.wait(); c.err == nil && atomic.LoadUint64(f.flag) == 0 {
				c.space.recordDirty = false
				return
			}
		}
		if words := Download[uint64](c, f.buffer); c.err == nil {
			c.space.recordDirty = c.Fail(f.decode(words))
		}
	}
}

func (f faultRecord) decode(words []uint64) error {
	if words[0] == noFault {
		return nil
	}
	var value uint64
	for k, word := range words[:valueWords] {
		value |= word & 0xffff << (16 * k)
	}
	return f.explain[words[0]>>16&0xff-1](int64(words[0]>>24), int64(value), int64(words[recordWords-2]), int64(words[recordWords-1]))
}

// deferredFaults has the records of a queue's calls that did not wait.
type deferredFaults struct {
	waiting atomic.Int32  // records that no wait has finished with
	turn    chan struct{} // holds a token through a check, so that no wait returns before an earlier fault is known

	mu      sync.Mutex
	records *compute.Buffer[uint64]
	free    []int
	left    []faultRecord // in the order of the calls
}

// deferredRecords is how many calls that can fault may follow each other without a wait.
const deferredRecords = 1024

// reserve gives f a clean record, if there is one.
func (d *deferredFaults) reserve(c *Call, f *faultRecord) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.records == nil {
		var err error
		if d.records, err = compute.Upload(c.ctx, c.context, slices.Repeat([]uint64{noFault}, deferredRecords*recordWords)); c.Fail(err) {
			return false
		}
		for slot := range deferredRecords {
			d.free = append(d.free, slot)
		}
	}
	if len(d.free) == 0 {
		return false
	}
	f.slot, d.free = d.free[0], d.free[1:]
	f.buffer = BufferOf(d.records).Slice(f.slot*recordWords, (f.slot+1)*recordWords)
	return true
}

// leave has the next wait read f, whose kernels have all been enqueued.
func (d *deferredFaults) leave(f faultRecord) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.left = append(d.left, f)
	d.waiting.Add(1)
}

// Check returns the fault of the earliest call that did not wait, and forgets those of the others.
func (s *queueState) Check(ctx context.Context) error {
	d := &s.deferredFaults
	if d.waiting.Load() == 0 {
		return nil
	}
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	d.mu.Lock()
	left, records := d.left, d.records
	d.mu.Unlock()
	if len(left) == 0 {
		return nil
	}
	words := make([]uint64, records.Len())
	read, err := records.StartRead(words, compute.On(s.queue))
	if err == nil {
		err = read.Wait(ctx)
	}
	if err != nil {
		return err
	}

	var first error
	var free []int
	for _, f := range left {
		fault := f.decode(words[f.slot*recordWords:])
		if fault != nil && first == nil {
			first = fmt.Errorf("an earlier %s, which did not wait: %w", f.name, fault)
		}
		if fault == nil || s.clean(records, f.slot) == nil {
			free = append(free, f.slot)
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.left, d.free = slices.Clone(d.left[len(left):]), append(d.free, free...)
	d.waiting.Add(-int32(len(left)))
	return first
}

// clean resets a record, ahead of the next call that gets it.
func (s *queueState) clean(records *compute.Buffer[uint64], slot int) error {
	record, err := records.Slice(slot*recordWords, (slot+1)*recordWords)
	if err == nil {
		_, err = record.StartFill(noFault, compute.On(s.queue))
	}
	return err
}

func (d *deferredFaults) closeRecords() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.records.Close()
}
