package ir

import (
	"go/token"
	"iter"
	"slices"
)

// An Action is what a statement does.
type Action uint8

// The actions.
const (
	Declare Action = iota // Var, as X
	Assign                // X to the place To
	Do                    // X, for its effects
	Check                 // panics at Site unless Values pass Test
	If                    // X, then Body, or Else
	Loop                  // while X, or for ever if that is nil: Body, then Post. Next leads to Post, and Label past the loop
	Block                 // Body. Label leads past it
	Jump                  // to Label
	Mark                  // the place of a Label that a goto names
	Return                // X, if there is a result
	Barrier               // waits for the work-group
	// Guard runs Body unless the work-item has panicked. A panic in it leads past it, and not out of the function.
	Guard
)

// A Test is what a check requires. Its two values are ints.
type Test uint8

// The tests.
const (
	Below       Test = iota // 0 <= a < b
	AtMost                  // 0 <= a <= b
	NonZero                 // a != 0
	NonNegative             // a >= 0
	NotNil                  // of a pointer
	Never
)

// A Stmt is a statement. Its Action says which fields it has.
type Stmt struct {
	Action           Action
	Var              *Var
	To, X            *Expr
	Body, Else, Post []*Stmt
	Label, Next      *Label
	Test             Test
	Values           []*Expr
	Site             Site
	// Counts is set for a loop whose Post cannot overflow, and Rare for one that runs only on the way to a panic, as a rule.
	Counts, Rare bool
}

// A Label is the target of jumps.
type Label struct{ Name string }

// A Site is a place in Go. For a check it has the format of the panic's message; see bind.Check.
type Site struct {
	Pos    token.Pos
	Format string
}

// A Func is one instance of a Go function: for some type arguments and, if it takes pointers, one call.
type Func struct {
	Name   string
	Params []*Var
	Result *Type
	Body   []*Stmt
	// Shared lists the local memory that it or its callees declare. OpenCL C allows that only in a kernel, which passes it down.
	Shared []*Var
	// Scratch is the bytes of local memory that it needs for each work-item, beside that.
	Scratch int
	// Syncs is set if it may reach a barrier, and Groups if it depends on its work-group in any way.
	Syncs, Groups bool
	// Sized is set if it asks for the size of the grid.
	Sized bool
	// Guarded is set if its barriers tell the group of a panic.
	Guarded bool
	// Pure is set if a call changes nothing and cannot panic, so that it can be part of an expression.
	Pure bool

	panics *bool
}

// Panics reports whether a call may panic. Ask only once the whole kernel is lowered.
func (f *Func) Panics() bool {
	if f.panics == nil {
		f.panics = new(Any(f.Body, func(s *Stmt) bool {
			return s.Action == Check && !s.Needless() || s.Callee() != nil && s.Callee().Panics()
		}))
	}
	return *f.panics || f.Guarded
}

// All yields the statements and all that they hold, each before its parts.
func All(list ...*Stmt) iter.Seq[*Stmt] {
	return func(yield func(*Stmt) bool) { Any(list, func(s *Stmt) bool { return !yield(s) }) }
}

// Any reports whether test holds for one of the statements, or one that they hold.
func Any(list []*Stmt, test func(*Stmt) bool) bool {
	return slices.ContainsFunc(list, func(s *Stmt) bool { return test(s) || Any(s.Body, test) || Any(s.Else, test) || Any(s.Post, test) })
}

// Uses reports whether test holds for a part of the statement's own expressions.
func (s *Stmt) Uses(test func(*Expr) bool) bool {
	return s.To.Any(test) || s.X.Any(test) || slices.ContainsFunc(s.Values, func(e *Expr) bool { return e.Any(test) })
}

// Assigned returns the variable that s sets all or part of, if any.
func (s *Stmt) Assigned() *Var {
	if s.Action == Assign {
		return s.To.Root().Var
	}
	return s.Var
}

// Callee returns the function that s calls as a whole, if any.
func (s *Stmt) Callee() *Func {
	if s.X == nil {
		return nil
	}
	return s.X.Func
}

// Syncs reports whether s itself may wait at a barrier.
func (s *Stmt) Syncs() bool { return s.Action == Barrier || s.Callee() != nil && s.Callee().Syncs }

// Needless reports whether s is a check of a pointer that is never nil. That is known once the whole kernel is lowered.
func (s *Stmt) Needless() bool {
	return s.Action == Check && s.Test == NotNil && !s.Values[0].Type.Region.MayBeNil()
}

// A Kernel is a function that the host launches.
type Kernel struct {
	*Func
	// Writes has the slices among its parameters that it may change.
	Writes map[*Var]bool
}
