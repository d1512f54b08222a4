package array

import (
	"cmp"
	"context"

	"github.com/clkit/clkit/array/internal/engine"
	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/errs"
)

// Eval computes arrays of one context, keeps their elements on the device, and waits. They are planned together,
// so what they share is computed once. If ctx ends, work that has started goes on, and the arrays stay valid.
func Eval(ctx context.Context, arrays ...AnyArray) error {
	return evaluate(ctx, at("Eval"), arrays...)
}

func evaluate(ctx context.Context, site graph.Site, arrays ...AnyArray) error {
	return holding(site, arrays, func(e *engine.Engine, nodes []node) error {
		if err := e.Start(ctx, nodes...); err != nil {
			return err
		}
		return e.Context.Queue().Finish(ctx)
	})
}

// Explain describes the work that [Eval] would do, with a line for each kernel, and does none of it.
// The text is for people, and may change.
func Explain(arrays ...AnyArray) (plan string, err error) {
	err = holding(at("Explain"), arrays, func(e *engine.Engine, nodes []node) error {
		plan, err = e.Explain(nodes...)
		return err
	})
	return plan, err
}

// holding runs work on the arrays' nodes, which a Close meanwhile does not free.
func holding(site graph.Site, arrays []AnyArray, work func(*engine.Engine, []node) error) (err error) {
	var e *engine.Engine
	nodes := make([]node, 0, len(arrays))
	for _, x := range arrays {
		if x == nil {
			err = errNil
		} else if err = x.Err(); err == nil {
			var n node
			e = cmp.Or(e, x.untyped().engine)
			if n, _, err = e.Build(site, func(b *graph.Builder) node { return builder{b, e}.use(x) }); err == nil {
				nodes = append(nodes, n)
			}
		}
		if err != nil {
			break
		}
	}
	if e != nil && err == nil {
		err = work(e, nodes)
	}
	if e != nil {
		err = cmp.Or(err, e.Release(nodes...))
	}
	return blame(site, err)
}

// stored starts to compute x, and passes read a buffer of its elements and where they lie in that.
func (x *Array[T]) stored(ctx context.Context, site graph.Site, read func(*compute.Buffer[T], graph.Layout) error) error {
	return holding(site, []AnyArray{x}, func(e *engine.Engine, nodes []node) error {
		if err := cmp.Or(ctx.Err(), e.Start(ctx, nodes...)); err != nil {
			return err
		}
		return e.Read(x.node, func(bytes *compute.Buffer[byte], layout graph.Layout) error {
			size := x.node.Type.Size()
			whole, err := bytes.Slice(0, bytes.Len()/size*size) // the results of one call may share a buffer
			if err != nil {
				return err
			}
			return read(as[T](whole), layout)
		})
	})
}

// rowMajor is stored for x's elements in order and nothing else. If they do not lie so it makes a copy, which x may keep as its own.
func (x *Array[T]) rowMajor(ctx context.Context, site graph.Site, keep bool, read func(*compute.Buffer[T]) error) error {
	return x.stored(ctx, site, func(elements *compute.Buffer[T], l graph.Layout) error {
		if l.IsRowMajor(x.node.Shape) {
			part, err := elements.Slice(l.Offset, l.Offset+x.Len())
			if err != nil {
				return err
			}
			return read(part)
		}
		copied := build[T](site, x.engine, func(b builder) node { return b.Copy(x.node) })
		var err error
		if !keep {
			err = copied.rowMajor(ctx, site, false, read)
		} else if err = x.engine.Start(ctx, copied.node); err == nil {
			err = cmp.Or(x.engine.Move(x.node, copied.node), x.rowMajor(ctx, site, false, read))
		}
		return cmp.Or(err, copied.Close())
	})
}

// Download computes x and returns its elements, row by row.
func (x *Array[T]) Download(ctx context.Context) ([]T, error) { return x.download(ctx, at("Download")) }

func (x *Array[T]) download(ctx context.Context, site graph.Site) (data []T, err error) {
	err = x.rowMajor(ctx, site, false, func(b *compute.Buffer[T]) error {
		data, err = b.Download(ctx)
		return err
	})
	return data, err
}

// Item computes an array of one element, and returns that.
func (x *Array[T]) Item(ctx context.Context) (T, error) { return x.item(ctx, at("Item")) }

func (x *Array[T]) item(ctx context.Context, site graph.Site) (value T, err error) {
	if x.Err() == nil && x.Len() != 1 {
		return value, blame(site, errs.Invalid("the shape %s has not just one element; use Download", graph.Describe(x.node.Shape)))
	}
	data, err := x.download(ctx, site)
	if err != nil {
		return value, err
	}
	return data[0], nil
}

// Buffer computes x, waits, and returns its elements row by row, for package kernels or a kernel of your own.
// They are copied only if they do not lie that way. The buffer needs no Close, and lasts at least until x is closed.
//
// It is read-only: a transfer or an algorithm that would write to it fails, and so does a kernel whose parameter
// is not const. That of a view may start anywhere, which your own kernel may not take; then use [Array.Copy].
func (x *Array[T]) Buffer(ctx context.Context) (buffer *compute.Buffer[T], err error) {
	err = x.rowMajor(ctx, at("Buffer"), true, func(b *compute.Buffer[T]) error {
		if err := x.engine.Context.Queue().Finish(ctx); err != nil {
			return err
		}
		bridge.Freeze(b)
		buffer = b
		return nil
	})
	return buffer, err
}
