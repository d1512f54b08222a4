package kernels

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/bridge"
)

// Option configures a call. One that does not apply to the call is an error.
//
// [On] and [After] also place a buffer's transfers and, through [compute.Range.With], a kernel of your own.
type Option func(*settings)

// Place makes an Option a [compute.TransferOption].
func (o Option) Place(p *bridge.Placement) {
	var s settings
	if o(&s); s.chosen {
		p.Queue, p.HasQueue = s.queue, true
	}
	for _, e := range s.After {
		p.After = append(p.After, e)
	}
	if s.NoWait || s.Label != "" || s.choices != (choices{}) {
		p.Misfit = algo.Invalid("of the options of package kernels, only On and After apply")
	}
}

type settings struct {
	algo.Options
	queue           *compute.Queue
	into            compute.AnyBuffer
	chosen, hasInto bool
	choices
	pretend func(*algo.Target) // lets tests force a path, or shrink the device
}

// choices are the options that only a few functions take.
type choices struct {
	order   order
	tf32    bool
	edge    Edge
	fill    float64
	hasEdge bool
}

// On runs the call on q, and so on q's device.
func On(q *compute.Queue) Option {
	return func(s *settings) { s.queue, s.chosen = q, true }
}

// After starts the call's work once the events have ended.
func After(events ...*compute.Event) Option {
	return func(s *settings) { s.After = append(s.After, events...) }
}

// NoWait has the call return once its work is queued, which on a GPU is several times
// sooner for small data. Later calls and transfers on the same queue see its results.
//
// A mistake that only the device can find, such as an index out of range, is then the error
// of the next wait on that queue: a call of this package that waits, a buffer's Read,
// Download or Map, a kernel's Run, or the queue's Finish. A call that returns a value takes [Into] instead.
//
// A call still waits on an out-of-order queue, and where its own documentation says so.
func NoWait() Option { return noWait }

func noWait(s *settings) { s.NoWait = true }

// Into is [NoWait] for a call that returns a value, a count or an index. The call stores
// that in the one element of result, and returns 0. Expressions read it as result[0]:
//
//	Dot(ctx, x, x, Into(norm))
//	Map(ctx, x, "x / sqrt(norm[0])", Args{"x": x, "norm": norm}, NoWait())
//
// result has the value's type or, for a count or an index, any [IndexElement] type that
// holds it. It overlaps none of the call's other buffers.
func Into(result compute.AnyBuffer) Option {
	return func(s *settings) { s.into, s.hasInto, s.NoWait = result, true, true }
}

// Named has `clcache list` and errors show this name, of up to 128 bytes, before the text of
// the call's expression or operator. Without it they show the function's name.
func Named(name string) Option {
	return func(s *settings) { s.Label = name }
}

const maxName = 128

type order int

const (
	usualOrder order = iota
	ascending
	descending
)

// Descending has a sort put the greatest key first, and tells a search that its keys lie so.
// Equal keys still keep their order, and NaNs, which are the least, come last.
func Descending() Option { return func(s *settings) { s.order = descending } }

// Ascending has [TopK] and [TopKRows] pick the least elements, least first.
func Ascending() Option { return func(s *settings) { s.order = ascending } }

// TF32 lets a product of float32 matrices round its factors to 11 significant bits, where that
// lets it use tensor cores. Sums keep their precision. Other types and devices ignore it.
func TF32() Option { return func(s *settings) { s.tf32 = true } }
