package bind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// A Kernel describes one kernel of a program.
//
// On the device a buffer is three parameters (its allocation, its offset in bytes and its length),
// local memory is two (itself and its length), and any other value is its bytes. Then come the
// scratch memory and the record of a panic, if the kernel has them.
type Kernel struct {
	Name string
	// Params has the Go name of each argument.
	Params []string
	// Groups is set if it uses its work-group. The default group is then that of work.Run.
	Groups bool
	// Scratch is the bytes of local memory that it needs for each work-item.
	Scratch int
	Panics  bool
}

// Local is the argument for a parameter of type work.Local.
func Local[T any](n compute.Local[T]) any { return local{int(n), cl.SizeOf[T]()} }

type local struct{ n, size int }

// words is a length that no device has if the bytes would overflow.
func (l local) words() compute.Local[uint64] {
	if l.n < 0 || l.n > math.MaxInt32 {
		return compute.Local[uint64](l.n)
	}
	return compute.Local[uint64]((l.n*l.size + 7) / 8)
}

// Run launches a kernel and waits for it.
func (p *Program) Run(ctx context.Context, k Kernel, grid compute.Range, args ...any) error {
	queue, err := bridge.QueueFor(grid, p.built)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	q := queue.(*compute.Queue)
	if !k.Panics {
		l, err := p.prepare(q, k, grid, args)
		if err != nil {
			return err
		}
		return l.explain(l.kernel.Run(ctx, l.grid, l.args...))
	}
	done, err := p.Launch(q, k, grid, args...)
	if err != nil {
		return err
	}
	return bridge.AfterWait(ctx, q, done.Wait(ctx))
}

// Launch starts a kernel. A panic in it is the error of the event.
func (p *Program) Launch(q *compute.Queue, k Kernel, grid compute.Range, args ...any) (*compute.Event, error) {
	if q == nil || q.Context() == nil {
		return nil, errs.Closed("queue")
	}
	l, err := p.prepare(q, k, grid, args)
	if err != nil {
		return nil, err
	}
	if !k.Panics {
		done, err := q.Launch(l.kernel, l.grid, l.args...)
		return done, l.explain(err)
	}
	record, err := p.records.take(q.Context())
	if err != nil {
		return nil, err
	}
	ran, err := q.Launch(l.kernel, l.grid, append(l.args, record)...)
	if err != nil {
		return nil, errors.Join(l.explain(err), record.Close())
	}
	done, err := bridge.Inspect(q, record, ran, func(bytes []byte) error {
		panicked, item := decode(bytes)
		if p.records.giveBack(record, panicked[0] != 0); panicked[0] == 0 {
			return nil
		}
		return p.manifest.explain(panicked, item)
	})
	return done.(*compute.Event), err
}

// A launch is in the terms of the device's kernel.
type launch struct {
	kernel *compute.Kernel
	grid   compute.Range
	args   []any
	given  []any    // Go's arguments
	names  []string // and theirs
}

func (p *Program) prepare(q *compute.Queue, k Kernel, grid compute.Range, args []any) (l launch, err error) {
	l = launch{grid: grid, args: make([]any, 0, 3*len(args)+2), given: args, names: k.Params}
	if l.kernel, err = p.kernel(k.Name); err != nil {
		return l, err
	}
	for i, arg := range args {
		switch arg := arg.(type) {
		case compute.AnyBuffer:
			if arg.Context() == nil {
				return l, fmt.Errorf("kernel %s, argument %s: the buffer is nil or %w", k.Name, k.Params[i], compute.ErrClosed)
			}
			memory, offset := bridge.Place(arg, q)
			l.args = append(l.args, memory, offset, arg.Len())
		case local:
			l.args = append(l.args, arg.words(), arg.n)
		default:
			l.args = append(l.args, cl.BytesIn(arg, int(reflect.TypeOf(arg).Size())))
		}
	}
	if !k.Groups {
		return l, nil
	}
	limits, err := l.kernel.Limits(q.Device())
	if err != nil {
		return l, err
	}
	most := min(bridge.UsualGroup, limits.MaxWorkGroup)
	if k.Scratch > 0 {
		most = max(min(most, int(q.Device().Limits().LocalMemory-limits.LocalMemory)/k.Scratch), 1)
	}
	g, err := bridge.GridOf(grid, most)
	if g.Dims > 0 {
		l.grid = grid.Local(g.Group[:g.Dims]...)
	}
	if k.Scratch > 0 {
		l.args = append(l.args, local{g.GroupItems(), k.Scratch}.words())
	}
	return l, err
}

// explain puts an error about an argument in the terms of the Go function.
func (l launch) explain(err error) error {
	e, ok := errors.AsType[*compute.ArgumentError](err)
	if !ok {
		return err
	}
	end := 0
	for i, arg := range l.given {
		switch arg.(type) {
		case compute.AnyBuffer:
			end += 3
		case local:
			end += 2
		default:
			end++
		}
		if e.Position < end {
			return &compute.ArgumentError{Kernel: e.Kernel, Position: i, Name: l.names[i], Want: e.Want, Got: e.Got, Err: e.Err}
		}
	}
	return fmt.Errorf("kernel %s: for Reduce or a scan in so large a work-group: %w", e.Kernel, e.Err)
}
