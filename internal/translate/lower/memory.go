package lower

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/clkit/clkit/internal/translate/ir"
	"github.com/clkit/clkit/internal/translate/load"
)

// maxVariableBytes is more than any device keeps in registers, and less than where drivers start to fail.
const maxVariableBytes = 64 << 10

// A scope is a lifetime of variables. That of a callee lies within that of its call.
type scope struct{ outer *scope }

func (s *scope) within(other *scope) bool {
	for ; s != nil; s = s.outer {
		if s == other {
			return true
		}
	}
	return false
}

// memory gathers what a kernel does with pointers. It can be judged only at the end, when all regions are merged.
type memory struct {
	lifetimes map[*ir.Var]*scope
	holders   []access // variables that hold pointers
	targets   []access // variables whose address is taken
	stores    []access
	nils      []access // pointers, but not slices, that are used
}

type access struct {
	region *ir.Region
	scope  *scope
	name   string
	frame  *frame
	pos    token.Pos
}

// A change is what a function does to one of its variables.
type change struct{ assigned, addressed bool }

func (f *frame) findChanges() {
	f.changes = map[types.Object]change{}
	f.pkg.Changes(f.code, false, func(v *types.Var, c load.Change) {
		f.changes[v] = change{true, f.changes[v].addressed || c.Addressed}
	})
	ast.Inspect(f.code, func(node ast.Node) bool {
		if literal, ok := node.(*ast.FuncLit); ok && node != f.code {
			for _, v := range capturedBy(f.pkg, literal) {
				f.changes[v] = change{f.changes[v].assigned, f.changes[v].assigned}
			}
		}
		return true
	})
}

// nested runs do in a scope of its own.
func (f *frame) nested(do func()) {
	f.scope = &scope{f.scope}
	do()
	f.scope = f.scope.outer
}

// newVar makes a Go variable of the current scope.
func (f *frame) newVar(object types.Object, t *ir.Type) *ir.Var {
	c := f.changes[object]
	v := &ir.Var{Name: object.Name(), Type: t, Space: ir.Private, Changes: c.assigned, Addressed: c.addressed}
	if t.Size > maxVariableBytes {
		f.note(object.Pos(), "%s has %d bytes, and a work-item's variable may have %d; use a slice or a pointer", v.Name, t.Size, maxVariableBytes)
	}
	f.vars[object], f.lifetimes[v] = v.Expr(), f.scope
	f.hold(t)
	return v
}

// hold notes that the current scope keeps a value.
func (f *frame) hold(t *ir.Type) {
	t.EachRegion(func(r *ir.Region) { f.holders = append(f.holders, access{region: r, scope: f.scope}) })
}

// allocate gives a value an address that lasts as long as the current scope.
func (f *frame) allocate(value *ir.Expr) *ir.Expr {
	v := &ir.Var{Type: value.Type, Space: ir.Private, Changes: true, Addressed: true}
	if v.Type.Size > maxVariableBytes {
		f.note(f.at, "this has %d bytes, and a work-item's variable may have %d; use a slice", v.Type.Size, maxVariableBytes)
	}
	f.top, f.lifetimes[v] = append(f.top, &ir.Stmt{Action: ir.Declare, Var: v, X: ir.ZeroOf(v.Type)}), f.scope
	f.hold(v.Type)
	f.add(&ir.Stmt{Action: ir.Assign, To: v.Expr(), X: value})
	return v.Expr()
}

// address returns a pointer to a place.
func (f *frame) address(place *ir.Expr) *ir.Expr {
	var region *ir.Region
	switch root := place.Root(); root.Op {
	case ir.Index:
		if n, ok := root.Args[1].Int(); root == place && ok && n == 0 {
			return root.Args[0]
		}
		region = root.Args[0].Type.Region
	case ir.Load:
		v := root.Var
		if region = ir.In(v.Space); v.Space == ir.Private {
			v.Changes, v.Addressed = true, true
			f.targets = append(f.targets, access{region, f.lifetimes[v], v.Name, f, f.at})
		}
	default:
		return f.address(f.allocate(place))
	}
	return &ir.Expr{Op: ir.Address, Type: ir.PointerTo(place.Type, region), Args: []*ir.Expr{place}}
}

// follow returns the place that a pointer points to.
func (f *frame) follow(pointer *ir.Expr, pos token.Pos) *ir.Expr {
	if pointer.Op != ir.Address {
		pointer = f.reusable(pointer)
		f.check(pos, ir.NotNil, "invalid memory address or nil pointer dereference", pointer)
		f.noteNilTest(pointer)
	}
	return pointer.At(ir.Number(0))
}

func (f *frame) noteNilTest(pointer *ir.Expr) {
	f.nils = append(f.nils, access{region: pointer.Type.Region, frame: f, pos: f.at})
}

// zero returns the zero value of a new type, whose pointers may thus be nil. A nil slice needs no such care, as it has no elements.
func zero(t *ir.Type) *ir.Expr {
	switch {
	case !t.Refers || t.IsSlice:
	case t.Kind == ir.Pointer:
		t.Region.AllowNil()
	case t.Kind == ir.Array:
		zero(t.Elem)
	default:
		for _, field := range t.Fields {
			zero(field.Type)
		}
	}
	return ir.ZeroOf(t)
}

// unify is for a value that flows to where type t is.
func (f *frame) unify(t *ir.Type, value *ir.Expr) *ir.Expr {
	if to, from := f.closures[t], f.closures[value.Type]; to != from {
		f.refuse(f.at, noFuncValues)
	}
	if spaces, ok := ir.Unify(t, value.Type); !ok {
		f.refuse(f.at, "one slice or pointer would point into both %v and %v, which a device keeps apart; use two variables, or a function that takes either",
			spaces[0], spaces[1])
	}
	return value
}

// store assigns a value to a place.
func (f *frame) store(place, value *ir.Expr) {
	f.unify(place.Type, value)
	if root := place.Root(); root.Op == ir.Index {
		f.noteStore(root.Args[0])
	} else if root.Op == ir.Load {
		root.Var.Changes = true
	}
	f.add(&ir.Stmt{Action: ir.Assign, To: place, X: value})
}

func (f *frame) noteStore(pointer *ir.Expr) {
	f.stores = append(f.stores, access{region: pointer.Type.Region, frame: f, pos: f.at})
}

// judge refuses the uses of pointers that a device cannot follow, and returns the regions that are written.
func (m *memory) judge() map[*ir.Region]bool {
	written, holders := map[*ir.Region]bool{}, map[*ir.Region][]*scope{}
	for _, store := range m.stores {
		if written[store.region.Root()] = true; store.region.Space() == ir.Constant {
			store.frame.note(store.pos, "this writes to a package's variable, which is read-only on a device; write to a slice that the kernel is given")
		}
	}
	for _, holder := range m.holders {
		holders[holder.region.Root()] = append(holders[holder.region.Root()], holder.scope)
	}
	for _, target := range m.targets {
		for _, holder := range holders[target.region.Root()] {
			if target.scope != nil && !holder.within(target.scope) {
				target.frame.note(target.pos, "a pointer to %s outlives its block, so Go would allocate it; use the value itself, or declare it further out",
					cmp.Or(target.name, "this"))
				break
			}
		}
	}
	for _, test := range m.nils {
		if test.region.MayBeNil() && test.region.Space() == ir.Local { // on NVIDIA, nil is its first byte
			test.frame.note(test.pos, "a pointer into local memory cannot be nil on a device; give it a value where it is declared, or use an index")
		}
	}
	return written
}
