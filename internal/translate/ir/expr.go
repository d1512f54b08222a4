package ir

import (
	"go/constant"
	"go/token"
	"slices"
)

// An Op is what an expression does.
type Op uint8

// The operations. Those from Load to Index are places, which can be assigned if their root can.
const (
	Const   Op = iota // Value
	Zero              // the zero value
	Load              // Var
	Select            // the struct's field number Field
	Element           // an array's element
	Index             // the element so many after a pointer's
	Address           // of a place
	Unary             // Token, with Go's meaning
	Binary            // the same
	Convert           // between numbers, or pointers
	Compose           // a struct or an array from its parts, of which nil ones are zero
	Builtin           // Name; package emit has the list
	Call              // Func
)

// An Expr is a value. Only as the whole X of a statement may it be a call that has effects or panics.
type Expr struct {
	Op    Op
	Type  *Type
	Args  []*Expr
	Value constant.Value
	Var   *Var
	Field int
	Token token.Token
	Name  string
	Func  *Func
}

// A Var is a variable, a parameter or a table.
type Var struct {
	Name  string // in Go; empty for a temporary
	Type  *Type
	Space Space // Private, or Constant for a table, or Local for an array that a group shares
	Init  *Expr // of a table
	// Changes is set if it may be assigned after its declaration, and Addressed if a pointer may do that.
	Changes, Addressed bool
}

// Whole returns an integer constant.
func Whole(t *Type, n int64) *Expr { return &Expr{Op: Const, Type: t, Value: constant.MakeInt64(n)} }

// Number returns a constant of Go's int.
func Number(n int) *Expr { return Whole(IntType, int64(n)) }

// Truth returns a constant bool.
func Truth(b bool) *Expr { return &Expr{Op: Const, Type: BoolType, Value: constant.MakeBool(b)} }

// ZeroOf returns the zero value.
func ZeroOf(t *Type) *Expr {
	switch t.Kind {
	case Bool:
		return Truth(false)
	case Int, Float:
		return Whole(t, 0)
	}
	return &Expr{Op: Zero, Type: t}
}

// Expr returns the variable as a place.
func (v *Var) Expr() *Expr { return &Expr{Op: Load, Type: v.Type, Var: v} }

// Part returns a field of a struct.
func (e *Expr) Part(field int) *Expr {
	t := e.Type.Fields[field].Type
	switch {
	case e.Op == Zero || e.Op == Compose && e.Args[field] == nil:
		return ZeroOf(t)
	case e.Op == Compose:
		return e.Args[field]
	}
	return &Expr{Op: Select, Type: t, Args: []*Expr{e}, Field: field}
}

// At returns an element of an array, or the one so many after a pointer's.
func (e *Expr) At(i *Expr) *Expr {
	if e.Type.Kind == Array {
		return &Expr{Op: Element, Type: e.Type.Elem, Args: []*Expr{e, i}}
	}
	if n, ok := i.Int(); ok && n == 0 && e.Op == Address {
		return e.Args[0]
	}
	return &Expr{Op: Index, Type: e.Type.Elem, Args: []*Expr{e, i}}
}

// Apply returns a binary operation on numbers, bools or pointers.
func Apply(a *Expr, op token.Token, b *Expr) *Expr {
	t := a.Type
	if op.Precedence() <= token.EQL.Precedence() {
		t = BoolType
	}
	x, knowsA := a.Int()
	switch y, knowsB := b.Int(); {
	case knowsB && y == 0 && (op == token.ADD || op == token.SUB):
		return a
	case knowsA && knowsB && op == token.SUB && x >= y && y >= 0:
		return Whole(t, x-y)
	}
	return &Expr{Op: Binary, Type: t, Token: op, Args: []*Expr{a, b}}
}

// Not returns the negation of a bool.
func Not(e *Expr) *Expr {
	if e.Op == Unary && e.Token == token.NOT {
		return e.Args[0]
	}
	return &Expr{Op: Unary, Type: BoolType, Token: token.NOT, Args: []*Expr{e}}
}

// To converts a number.
func (e *Expr) To(t *Type) *Expr {
	if e.Type.Kind == t.Kind && e.Type.Size == t.Size && e.Type.Signed == t.Signed {
		return e
	}
	if n, ok := e.Int(); ok && n >= 0 && t.Kind == Int && t.Size == 8 {
		return Whole(t, n)
	}
	return &Expr{Op: Convert, Type: t, Args: []*Expr{e}}
}

// Make returns a struct or an array.
func Make(t *Type, parts ...*Expr) *Expr { return &Expr{Op: Compose, Type: t, Args: parts} }

// Named returns a call of a builtin.
func Named(name string, t *Type, args ...*Expr) *Expr {
	return &Expr{Op: Builtin, Type: t, Name: name, Args: args}
}

// Int returns the value of an integer constant that fits.
func (e *Expr) Int() (int64, bool) {
	if e.Op != Const || e.Type.Kind != Int {
		return 0, false
	}
	return constant.Int64Val(e.Value)
}

// Root returns what a place is part of: a Load, an Index, or a value that has no address.
func (e *Expr) Root() *Expr {
	for e.Op == Select || e.Op == Element {
		e = e.Args[0]
	}
	return e
}

// Any reports whether test holds for e or a part of it.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return e != nil && (test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Any(test) }))
}

// Equal reports whether two expressions are written alike.
func (e *Expr) Equal(other *Expr) bool {
	if e == nil || other == nil || e == other {
		return e == other
	}
	return e.Op == other.Op && e.Var == other.Var && e.Field == other.Field && e.Token == other.Token && e.Name == other.Name && e.Func == other.Func &&
		e.Type.Kind == other.Type.Kind && e.Type.Size == other.Type.Size && e.Type.Signed == other.Type.Signed &&
		(e.Op != Const || constant.Compare(e.Value, token.EQL, other.Value)) && slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
}

// Replace returns e with each part swapped for what with gives, unless that is nil.
func (e *Expr) Replace(with func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	if other := with(e); other != nil {
		return other
	}
	copied := *e
	copied.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		copied.Args[i] = arg.Replace(with)
	}
	return &copied
}
