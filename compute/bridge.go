package compute

import (
	"context"
	"weak"

	"github.com/clkit/clkit/internal/bridge"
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
}

// afterWait returns the error of a wait on q or, if there is none, a fault that an algorithm left for it.
func (q *Queue) afterWait(ctx context.Context, err error) error {
	if attachment, ok := q.attached.Load().(bridge.Attachment); ok && err == nil {
		return attachment.Check(ctx)
	}
	return err
}
