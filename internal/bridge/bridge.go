// Package bridge gives clkit's other packages what compute and cache have but do not export.
// compute sets the variables as it starts. Their parameters are of type any because
// compute imports this package, which therefore cannot name its types.
package bridge

import (
	"context"
	"log/slog"
	"reflect"
	"sync/atomic"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/stream"
)

// A Span says where a buffer lies in its allocation.
type Span struct {
	Memory  *alloc.Memory
	Whole   any // the allocation as a *compute.Buffer[byte]
	Offset  int // in bytes
	Element reflect.Type
}

// SpanOf takes an open compute.AnyBuffer.
var SpanOf func(buffer any) Span

// Freeze has a new slice of a buffer, and all that are cut from it, refuse every write.
var Freeze func(slice any)

// Thaw takes the Whole of a Span, and returns it not frozen.
var Thaw func(whole any) any

// Watch has a buffer closed before memory runs short, once it and its slices are dropped.
var Watch func(buffer any)

// A Queue is the inside of a compute.Queue.
type Queue struct {
	Stream    *stream.Queue
	Allocator *alloc.Allocator
	Profiles  bool
	// Attached holds an Attachment, or nothing.
	Attached *atomic.Value
}

// QueueOf takes a *compute.Queue.
var QueueOf func(queue any) Queue

// Recording returns the cache into which clcache record has a *compute.Context copy its programs, or nil.
var Recording func(context any) *cache.Cache

// LoggerOf takes a *compute.Context.
var LoggerOf func(context any) *slog.Logger

// PooledOn returns the compute.MemoryOption for an uninitialised pooled buffer whose first command is on a *compute.Queue.
var PooledOn func(queue any) any

// Placement is where and when a command runs. The options of packages compute and kernels fill it in.
type Placement struct {
	Queue    any   // a *compute.Queue
	HasQueue bool  // which may be nil
	After    []any // of *compute.Event
	Rect     any   // a *compute.Rect, or nil
	Service  bool  // the memory is so new that no command can be ahead
	Misfit   error // of an option that does not apply
}

// A Grid is the inside of a compute.Range. Past its Dims the sizes are 1. The zero Grid has no work-items.
type Grid struct {
	Dims                int
	Size, Group, Offset [3]int
	GroupGiven          bool // by the caller
}

// GroupItems returns the number of work-items in a group.
func (g Grid) GroupItems() int { return g.Group[0] * g.Group[1] * g.Group[2] }

// UsualGroup is the most work-items in a group of a Go kernel whose caller chooses none. Nearly every GPU takes as many.
const UsualGroup = 256

// GridOf checks a compute.Range. If that has no work-group, it chooses one of at most so many work-items.
var GridOf func(grid any, most int) (Grid, error)

// QueueFor returns the *compute.Queue on which a kernel of a *compute.Program runs with a compute.Range.
var QueueFor func(grid, program any) (any, error)

// AfterWait takes the error of a wait on a *compute.Queue. If that is nil, it returns any fault that was left for the wait.
var AfterWait func(ctx context.Context, queue any, err error) error

// Place returns the *compute.Buffer[byte] that a kernel on a *compute.Queue gets for
// an open compute.AnyBuffer, which may start anywhere, and the offset in that.
var Place func(buffer, queue any) (memory any, offset int)

// Inspect has a *compute.Queue read a small *compute.Buffer[byte] after a *compute.Event. It returns an
// event that stands for both. The error of inspect is that event's or, if nobody asks it, that of the queue's next wait.
var Inspect func(queue, buffer, after any, inspect func([]byte) error) (any, error)

// An Attachment is what the algorithms keep for a queue, and it closes with that.
type Attachment interface {
	// Check reports a fault that the device found in a call that did not wait.
	// It follows each of the user's waits on the queue.
	Check(context.Context) error
	Close() error
}

// A Labeller is a Source's FS that says what listings should call the program.
type Labeller interface{ ListingLabel() string }

// A launch takes a pointer to one of these as it takes an int or a []byte. Unlike those, it needs no allocation to pass.
type (
	Int   int
	Bytes []byte
)

// Null is the argument for a buffer that the kernel does not use.
type Null uintptr

// An Origin may follow the last argument of a launch. A profile then shows it before the name of the kernel.
type Origin string
