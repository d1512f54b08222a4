package schedule

import (
	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/internal/codegen"
)

// The operations that only kernels have.
const (
	// Load reads a buffer where its Layout says. With an argument it adds that times Length.
	Load graph.Op = "load"
	// Position is the number that its Layout gives.
	Position graph.Op = "position"
	// Within is whether the number that its Layout gives is from 0 up to Length. Where
	// it is not, the loads that it decides about may point anywhere, and their values are not used.
	Within graph.Op = "within"
	// Check is its argument as an index up to Length. It reports one that is out of range, and is then 0.
	Check graph.Op = "check"
	// RoundToHalf gives the float that a half would hold.
	RoundToHalf graph.Op = "round_to_half"
	// Second is the other result of a reduction with two arguments: an index, or an imaginary part.
	Second graph.Op = "second"
)

// A Value is a real number or a bool, at each position of a shape. Equal values are one pointer.
type Value struct {
	Definition
	// Pass is how many reductions, one after another, it waits for.
	Pass int
	walk int
}

// A Definition is what tells values apart.
type Definition struct {
	Op     graph.Op
	Type   graph.Type
	Args   [graph.MaxOperands]*Value // followed by nils
	Layout graph.Layout
	Index  int // of a Load's buffer, or of the tape's entry for a Const, a Check or a Func
	Length int
	Func   *codegen.Func
}

// Arguments returns those that are not nil.
func (v *Value) Arguments() []*Value {
	n := 0
	for n < len(v.Args) && v.Args[n] != nil {
		n++
	}
	return v.Args[:n]
}

// HasLayout reports whether the value depends on its position by itself.
func (v *Value) HasLayout() bool { return v.Op == Load || v.Op == Position || v.Op == Within }

// values makes each value once.
type values struct {
	known map[Definition]*Value
	walks int
}

func (p *values) define(d Definition) *Value {
	v := p.known[d]
	if v == nil {
		v = &Value{Definition: d}
		for _, arg := range v.Arguments() {
			v.Pass = max(v.Pass, arg.Pass)
		}
		if d.Op.Reduces() {
			v.Pass++
		}
		p.known[d] = v
	}
	return v
}

func (p *values) apply(op graph.Op, t graph.Type, args ...*Value) *Value {
	d := Definition{Op: op, Type: t}
	copy(d.Args[:], args)
	return p.define(d)
}

// reachable lists the roots and all that they depend on, each after its arguments.
func (p *values) reachable(roots ...*Value) (list []*Value) {
	p.walks++
	var visit func(*Value)
	visit = func(v *Value) {
		if v.walk == p.walks {
			return
		}
		v.walk = p.walks
		for _, arg := range v.Arguments() {
			visit(arg)
		}
		list = append(list, v)
	}
	for _, root := range roots {
		visit(root)
	}
	return list
}

// rewrite rebuilds the roots, with replace making each value that has a layout. If that returns nil, so does rewrite.
func (p *values) rewrite(roots []*Value, replace func(Definition) *Value) []*Value {
	all := p.reachable(roots...)
	rebuilt := make(map[*Value]*Value, len(all))
	for _, v := range all {
		d := v.Definition
		for i, arg := range v.Arguments() {
			d.Args[i] = rebuilt[arg]
		}
		if !v.HasLayout() {
			rebuilt[v] = p.define(d)
		} else if rebuilt[v] = replace(d); rebuilt[v] == nil {
			return nil
		}
	}
	results := make([]*Value, len(roots))
	for i, root := range roots {
		results[i] = rebuilt[root]
	}
	return results
}

// moved returns the roots with every layout changed.
func (p *values) moved(roots []*Value, change func(graph.Layout) graph.Layout) []*Value {
	return p.rewrite(roots, func(d Definition) *Value {
		d.Layout = change(d.Layout)
		return p.define(d)
	})
}
