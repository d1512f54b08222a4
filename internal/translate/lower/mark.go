package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/clkit/clkit/internal/translate/ir"
	"github.com/clkit/clkit/internal/translate/load"
	"github.com/clkit/clkit/internal/translate/pass"
)

// maxArgumentBytes leaves room, within the 1,024 bytes that every device takes, for a kernel's hidden parameters.
const maxArgumentBytes = 976

// Kernel lowers a function that is marked as a kernel. The result means nothing if there are refusals.
func (u *Unit) Kernel(mark load.Mark) ir.Kernel {
	f, signature := u.start(mark)
	params := slices.Collect(signature.Params().Variables())
	switch name := mark.Decl.Name; {
	case len(params) == 0 || !isWork(params[0].Type(), "Item"):
		f.note(name.Pos(), "a kernel's first parameter is a work.Item; mark a function of numbers //clkit:func")
	case signature.Results().Len() > 0:
		f.note(name.Pos(), "a kernel has no results; write them to a slice")
	}
	bytes := 0
	args := f.parameters(params, func(param *types.Var, t *ir.Type) {
		inside := t
		if bytes += (t.Size + 7) &^ 7; t.IsSlice {
			data := t.Fields[ir.SliceData].Type
			if inside, data.Region = data.Elem, ir.In(ir.Global); isWork(param.Type(), "Local") {
				data.Region = ir.In(ir.Local)
				f.fn.Groups = true
			}
		}
		switch {
		case t.Kind == ir.Pointer:
			f.refuse(param.Pos(), "a pointer cannot pass from the host to a device; pass the value, or a slice to write to")
		case inside.Refers:
			f.refuse(param.Pos(), "a pointer, or a slice within something else, cannot pass from the host to a device; make each slice a parameter of its own")
		case bytes > maxArgumentBytes:
			f.refuse(param.Pos(), "the parameters pass the %d bytes that every device takes; put the large ones in a slice", maxArgumentBytes)
		}
	})
	kernel := ir.Kernel{Func: f.fn, Writes: map[*ir.Var]bool{}}
	written := f.finish(signature, args)
	for _, param := range f.fn.Params {
		kernel.Writes[param] = param.Type.IsSlice && written[param.Type.Fields[ir.SliceData].Type.Region.Root()]
	}
	if len(u.Refusals) == 0 {
		pass.GuardBarriers(f.fn, f.checked)
	}
	return kernel
}

// Func is Kernel for a function of numbers.
func (u *Unit) Func(mark load.Mark) *ir.Func {
	f, signature := u.start(mark)
	const numbers = "a marked func takes integers, floats and bools, and returns one"
	isNumber := func(t types.Type) bool {
		basic, ok := t.Underlying().(*types.Basic)
		return ok && basic.Info()&(types.IsInteger|types.IsFloat|types.IsBoolean) != 0 && basic.Kind() != types.Uintptr && !isHalf(t)
	}
	if results := signature.Results(); results.Len() != 1 || !isNumber(results.At(0).Type()) || signature.Params().Len() == 0 {
		f.note(mark.Decl.Name.Pos(), numbers)
	}
	f.finish(signature, f.parameters(slices.Collect(signature.Params().Variables()), func(param *types.Var, _ *ir.Type) {
		if !isNumber(param.Type()) {
			f.refuse(param.Pos(), numbers)
		}
	}))
	if f.fn.Groups || f.fn.Sized {
		f.note(mark.Decl.Name.Pos(), "a marked func has no work-group and no grid")
	}
	return f.fn
}

func isHalf(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == "Half" && named.Obj().Pkg().Name() == "compute"
}

func (u *Unit) start(mark load.Mark) (*frame, *types.Signature) {
	u.checked, u.lowered, u.localBytes, u.memory = !mark.Unchecked, 0, 0, memory{lifetimes: map[*ir.Var]*scope{}}
	f := u.newFrame(u.program.Root, mark.Decl, &ir.Func{Name: mark.Decl.Name.Name})
	f.at = mark.Decl.Name.Pos()
	return f, f.pkg.Info.Defs[mark.Decl.Name].(*types.Func).Signature()
}

// parameters returns a stand-in for each argument that is not refused.
func (f *frame) parameters(params []*types.Var, check func(*types.Var, *ir.Type)) []*ir.Expr {
	args := make([]*ir.Expr, len(params))
	for i, param := range params {
		f.attempt(func() {
			f.at = param.Pos()
			t := f.typeOf(param.Type())
			check(param, t)
			args[i] = ir.ZeroOf(t)
		})
	}
	return args
}

func (f *frame) finish(signature *types.Signature, args []*ir.Expr) (written map[*ir.Region]bool) {
	f.attempt(func() { f.lowerFunc(nil, signature, args) })
	return f.judge()
}

// Check refuses a marked function that cannot be lowered at all.
func Check(mark load.Mark) *load.Problem {
	problem := func(text string) *load.Problem { return &load.Problem{Pos: mark.Decl.Name.Pos(), Text: text} }
	switch decl := mark.Decl; {
	case decl.Recv != nil:
		return problem("a method cannot be marked; mark a function that calls it")
	case decl.Type.TypeParams != nil:
		return problem("a generic function cannot be marked; mark one for each type that calls it")
	case decl.Body == nil || decl.Name.Name == "_" || decl.Name.Name == "init":
		return problem("a marked function needs a body, and a name that can be called")
	case slices.ContainsFunc(decl.Type.Params.List, func(p *ast.Field) bool { _, ok := p.Type.(*ast.Ellipsis); return ok }):
		return problem("a marked function cannot be variadic; take a slice")
	}
	return nil
}
