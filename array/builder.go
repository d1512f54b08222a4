package array

import (
	"cmp"

	"github.com/clkit/clkit/array/internal/engine"
	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/errs"
)

type node = *graph.Node

// A builder makes the nodes of one call. After a mistake its methods do not return, and the call's result carries the error.
type builder struct {
	*graph.Builder
	engine *engine.Engine
}

// use returns the node of an operand.
func (b builder) use(x AnyArray) node {
	if x == nil {
		b.Check(errNil)
	}
	h := x.untyped()
	switch b.Check(h.err); {
	case h.engine != b.engine:
		b.Check(errs.Foreign("array of shape " + graph.Describe(h.node.Shape)))
	case h.closed.Load():
		b.Check(errs.Closed("array of shape " + graph.Describe(h.node.Shape)))
	}
	return h.node
}

func failed[T Element](site graph.Site, err error) *Array[T] {
	return &Array[T]{handle{err: blame(site, err)}}
}

// create makes an array from no other.
func create[T Element](site graph.Site, c *compute.Context, steps func(builder) node) *Array[T] {
	e, err := engine.Of(c)
	if err != nil {
		return failed[T](site, err)
	}
	return build[T](site, e, steps)
}

// derive makes an array from x, and any others that the steps use.
func derive[R, T Element](site graph.Site, x *Array[T], steps func(builder, node) node) *Array[R] {
	return view[R](site, x, func(b builder, x node) node { return b.Detach(steps(b, x)) })
}

// view is derive for a result that may go on sharing a wrapped buffer.
func view[R, T Element](site graph.Site, x *Array[T], steps func(builder, node) node) *Array[R] {
	h := x.untyped()
	if h.err != nil {
		return failed[R](site, h.err)
	}
	return build[R](site, h.engine, func(b builder) node { return steps(b, b.use(x)) })
}

func build[T Element](site graph.Site, e *engine.Engine, steps func(builder) node) *Array[T] {
	n, heavy, err := e.Build(site, func(b *graph.Builder) node { return steps(builder{b, e}) })
	if heavy && err == nil {
		if err = e.Lighten(n); err != nil {
			err = cmp.Or(err, e.Release(n))
		}
	}
	if err != nil {
		return failed[T](site, err)
	}
	return &Array[T]{handle{engine: e, node: n}}
}

// same is the steps of a call that only holds its operand.
func same(_ builder, x node) node { return x }
