package compute

import (
	"context"
	"slices"

	"github.com/clkit/clkit/internal/stream"
)

// Event is the end of a command that was not waited for. It needs no closing
// and may be dropped. A nil Event has ended successfully.
type Event stream.Event

func (e *Event) inner() *stream.Event { return (*stream.Event)(e) }

func publicEvent(e *stream.Event, err error) (*Event, error) { return (*Event)(e), err }

// appendEvents never writes into list, which copies of a Range share.
func appendEvents(list []*stream.Event, events []*Event) []*stream.Event {
	list = slices.Grow(slices.Clip(list), len(events))
	for _, e := range events {
		list = append(list, e.inner())
	}
	return list
}

// Wait waits for the command to end and returns its error, or that of ctx.
func (e *Event) Wait(ctx context.Context) error { return e.inner().Wait(ctx) }

// Wait waits for all the events, and joins their errors.
func Wait(ctx context.Context, events ...*Event) error { return stream.Wait(ctx, events...) }

// Done returns a channel that is closed once the command has ended.
func (e *Event) Done() <-chan struct{} { return e.inner().Done() }

// Err returns why the command failed. It is nil until the command has ended.
func (e *Event) Err() error { return e.inner().Err() }
