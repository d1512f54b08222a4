package bind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"reflect"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// A Kernel describes one kernel of a program.
//
// On the device a buffer is three parameters (its allocation, its offset in bytes and its length),
// local memory is two (itself and its length), and any other value is its bytes. Then come the
// scratch memory if it has any, the grid's three sizes unless it has Groups, and the record of a panic if it Panics.
// Users' generated files hold such kernels, so this contract never changes.
type Kernel struct {
	// Name is the Go function's, and ID the kernel's in the code.
	Name, ID string
	// Params has the Go name of each argument.
	Params []string
	// Layouts has for each argument, or its elements, the layout that the code expects. It is nil if none can change.
	Layouts []string
	// Groups is set if it uses its work-group. The default group is then that of work.Run, and else one that may overhang the grid.
	Groups bool
	// Scratch is the bytes of local memory that it needs for each work-item.
	Scratch int
	Panics  bool
}

// Local is the argument for a parameter of type work.Local.
func Local[T any](n compute.Local[T]) any { return local{int(n), reflect.TypeFor[T]()} }

type local struct {
	n       int
	element reflect.Type
}

// words is a length that no device has if the bytes would overflow.
func (l local) words() compute.Local[uint64] {
	if l.n < 0 || l.n > math.MaxInt32 {
		return compute.Local[uint64](l.n)
	}
	return compute.Local[uint64]((l.n*int(l.element.Size()) + 7) / 8)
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
	Kernel
	kernel *compute.Kernel
	grid   compute.Range
	args   []any
	given  []any // Go's arguments
}

func (p *Program) prepare(q *compute.Queue, k Kernel, grid compute.Range, args []any) (l launch, err error) {
	l = launch{grid: grid, args: make([]any, 0, 3*len(args)+4), given: args, Kernel: k}
	if l.kernel, err = p.kernel(k.ID); err != nil {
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
		if k.Layouts != nil && k.Layouts[i] != layoutOf(elementOf(arg)) {
			return l, errs.Invalid("kernel %s, argument %s: %v has changed since the kernel was translated; run go generate", k.Name, k.Params[i], elementOf(arg))
		}
	}
	err = l.chooseGroup(q.Device())
	return l, err
}

// elementOf returns the type of an argument's elements, or its own if it is a value.
func elementOf(arg any) reflect.Type {
	switch arg := arg.(type) {
	case compute.AnyBuffer:
		return bridge.SpanOf(arg).Element
	case local:
		return arg.element
	}
	return reflect.TypeOf(arg)
}

// chooseGroup completes the grid, and the arguments that depend on it.
func (l *launch) chooseGroup(d *devices.Device) error {
	limits, err := l.kernel.Limits(d)
	if err != nil {
		return err
	}
	most := min(bridge.UsualGroup, limits.MaxWorkGroup)
	if l.Scratch > 0 {
		most = max(min(most, int(d.Limits().LocalMemory-limits.LocalMemory)/l.Scratch), 1)
	}
	divisor := 1 // which spares the search for one, where the group need not divide the grid
	if l.Groups {
		divisor = most
	}
	g, err := bridge.GridOf(l.grid, divisor)
	switch {
	case g.Dims == 0 || g.GroupGiven:
	case l.Groups:
		l.grid = l.grid.Local(g.Group[:g.Dims]...)
	default:
		group := overhanging(g, most, d)
		l.grid = l.grid.Local(group[:g.Dims]...).RoundUp()
	}
	if l.Scratch > 0 {
		l.args = append(l.args, local{g.GroupItems() * l.Scratch, reflect.TypeFor[byte]()}.words())
	}
	if !l.Groups {
		l.args = append(l.args, g.Size[0], g.Size[1], g.Size[2])
	}
	return err
}

// overhanging returns a work-group that need not divide the grid. One that had to would be
// of a single work-item for a prime size, and PoCL would compile for every new size.
func overhanging(g bridge.Grid, most int, d *devices.Device) [3]int {
	const groupsPerUnit, warp = 4, 32
	limits, items, least := d.Limits(), 1<<(bits.Len(uint(most))-1), 1
	if d.Type() != devices.CPU {
		least = warp
	}
	for items > least && g.Size[0]*g.Size[1]*g.Size[2]/items < groupsPerUnit*limits.ComputeUnits {
		items = max(items/8, least)
	}
	group := [3]int{1, 1, 1}
	grow := func(dim, upTo int) {
		for ; items > 1 && group[dim] < g.Size[dim] && 2*group[dim] <= min(upTo, limits.MaxWorkItems[dim]); items /= 2 {
			group[dim] *= 2
		}
	}
	grow(0, warp) // a long row would mostly overhang a narrow grid
	grow(1, most)
	grow(2, most)
	grow(0, most)
	return group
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
			if errors.Is(err, errs.ErrFrozen) {
				return fmt.Errorf("kernel %s may write to %s: %w", l.Name, l.Params[i], errs.ErrFrozen)
			}
			return &compute.ArgumentError{Kernel: l.Name, Position: i, Name: l.Params[i], Want: e.Want, Got: e.Got, Err: e.Err}
		}
	}
	return fmt.Errorf("kernel %s: for Reduce or a scan in so large a work-group: %w", l.Name, e.Err)
}
