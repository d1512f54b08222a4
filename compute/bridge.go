package compute

import (
	"context"
	"log/slog"
	"math"
	"weak"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/stream"
)

func init() {
	bridge.SpanOf = func(buffer any) bridge.Span {
		b := buffer.(AnyBuffer)
		v := b.bytes()
		whole := &v.memory.whole
		if v.frozen {
			whole = &Buffer[byte]{view: view{memory: v.memory, size: v.memory.Size, frozen: true}}
		}
		return bridge.Span{Memory: v.memory.Memory, Whole: whole, Offset: v.offset, Element: b.element()}
	}
	bridge.Freeze = func(slice any) { slice.(AnyBuffer).bytes().frozen = true }
	bridge.Thaw = func(whole any) any { return &whole.(AnyBuffer).bytes().memory.whole }
	bridge.Watch = func(buffer any) {
		m := buffer.(AnyBuffer).bytes().memory
		pointer := weak.Make(m)
		m.context.core.allocator.Watch(m.Memory, func() bool { return pointer.Value() == nil })
	}
	bridge.QueueOf = func(queue any) bridge.Queue {
		q := queue.(*Queue)
		return bridge.Queue{Stream: q.queue, Allocator: q.context.core.allocator, Profiles: q.context.core.streams.Profiles(), Attached: &q.attached}
	}
	bridge.PooledOn = func(queue any) any {
		return memoryOption(func(c *memoryConfig) { c.pooled, c.uninitialized, c.queue = true, true, queue.(*Queue).queue })
	}
	bridge.Recording = func(c any) *cache.Cache { return c.(*Context).core.builder.Recording }
	bridge.LoggerOf = func(c any) *slog.Logger { return c.(*Context).core.builder.Logger }
	bridge.GridOf = func(grid any, most int) (bridge.Grid, error) { return grid.(Range).describe(most) }
	bridge.QueueFor = func(grid, program any) (any, error) {
		r, p := grid.(Range), program.(*Program)
		if err := p.retain(); err != nil {
			return nil, err
		}
		defer p.life.Release()
		return r.queueIn(p.context)
	}
	bridge.AfterWait = func(ctx context.Context, queue any, err error) error { return queue.(*Queue).afterWait(ctx, err) }
	bridge.Place = func(buffer, queue any) (any, int) {
		v, q := buffer.(AnyBuffer).bytes(), queue.(*Queue)
		start, end := 0, v.memory.Size
		if len(q.context.queues) > 1 { // another device may be writing the rest
			start, end = v.offset-v.offset%q.queue.Device.Limits.Alignment, v.offset+v.size
		}
		return &Buffer[byte]{view: view{memory: v.memory, offset: start, size: end - start, frozen: v.frozen}}, v.offset - start
	}
	bridge.Inspect = func(queue, buffer, after any, inspect func([]byte) error) (any, error) {
		return queue.(*Queue).inspect(buffer.(*Buffer[byte]), after.(*Event), inspect)
	}
}

func (r Range) describe(most int) (bridge.Grid, error) {
	items, err := r.count(math.MaxInt)
	if err == nil {
		err = r.checkDivides()
	}
	if err != nil || items == 0 {
		return bridge.Grid{}, err
	}
	given := r.local.dims != 0
	if !given {
		const deepest = 64 // that every GPU allows
		r.chooseGroup(most, [3]int{most, most, deepest})
	}
	g := bridge.Grid{Dims: r.global.dims, Size: r.global.sizes, Group: r.local.sizes, Offset: r.offset.sizes, GroupGiven: given}
	for i := g.Dims; i < 3; i++ {
		g.Size[i], g.Group[i] = 1, 1
	}
	return g, nil
}

func (q *Queue) inspect(b *Buffer[byte], after *Event, inspect func([]byte) error) (*Event, error) {
	t := b.planHostCopy(new(transfer), alloc.ToHost, make([]byte, b.Len()), []TransferOption{On(q), After(after)})
	if t.err != nil {
		return nil, t.err
	}
	c, err := t.newCommand(t.on, stream.WithEvent, t.bytes)
	if err != nil {
		return nil, err
	}
	// A GPU's driver may wait for the kernel before it starts a read into ordinary memory.
	if slot := t.allocator().LendSlot(c); slot != nil {
		t.Host = slot[:len(t.Host)]
	} else {
		c.Pin(t.Host)
	}
	c.Verify(after.inner(), func() error { return inspect(t.Host) })
	return publicEvent(c.Submit(t.after, t.Enqueue))
}

// afterWait returns the error of a wait on q or, if there is none, a fault that an algorithm or a Go kernel left for it.
func (q *Queue) afterWait(ctx context.Context, err error) error {
	if attachment, ok := q.attached.Load().(bridge.Attachment); ok && err == nil {
		err = attachment.Check(ctx)
	}
	if err == nil {
		err = q.queue.TakeFault()
	}
	return err
}
