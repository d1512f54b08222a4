package compute

import (
	"context"

	"github.com/clkit/clkit/internal/bridge"
)

func init() {
	bridge.SpanOf = func(buffer any) bridge.Span {
		b := buffer.(AnyBuffer)
		v := b.bytes()
		return bridge.Span{Memory: v.memory.Memory, Whole: &v.memory.whole, Offset: v.offset, Element: b.element()}
	}
	bridge.QueueOf = func(queue any) bridge.Queue {
		q := queue.(*Queue)
		return bridge.Queue{Stream: q.queue, Allocator: q.context.core.allocator, Attached: &q.attached}
	}
}

// afterWait returns the error of a wait on q or, if there is none, a fault that an algorithm left for it.
func (q *Queue) afterWait(ctx context.Context, err error) error {
	if attachment, ok := q.attached.Load().(bridge.Attachment); ok && err == nil {
		return attachment.Check(ctx)
	}
	return err
}
