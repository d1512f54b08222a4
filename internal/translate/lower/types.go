package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/clkit/clkit/internal/translate/ir"
	"github.com/clkit/clkit/internal/translate/load"
)

// maxTypeBytes is far more than a device has for a variable, and keeps sizes from overflowing.
const maxTypeBytes = 1 << 30

// What to write instead.
const (
	noStrings    = "a device has no strings; use numbers, or a []byte"
	noMaps       = "a device has no maps; use an array or a slice"
	noInterfaces = "a device has no interfaces; use a type parameter, or a struct with a field that tells the kind"
	noChannels   = "a device has no channels; share a slice, with Barrier or the atomic functions"
	noFuncValues = "a device must know which function is called; declare the variable with its function, or pass that as an argument"
)

// goType returns the type of e, with the type arguments put in.
func (f *frame) goType(e ast.Expr) types.Type {
	t := f.pkg.Info.TypeOf(e)
	if t == nil {
		f.refuse(e.Pos(), "%s cannot run on a device", types.ExprString(e))
	}
	return f.concrete(types.Default(t), nil)
}

// concrete puts the type arguments into t. within has the function's own types that are being rewritten.
func (f *frame) concrete(t types.Type, within []*types.Named) types.Type {
	if len(f.typeArgs) == 0 {
		return types.Unalias(t)
	}
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if arg := f.typeArgs[t]; arg != nil {
			return arg
		}
	case *types.Pointer:
		return types.NewPointer(f.concrete(t.Elem(), within))
	case *types.Slice:
		return types.NewSlice(f.concrete(t.Elem(), within))
	case *types.Array:
		return types.NewArray(f.concrete(t.Elem(), within), t.Len())
	case *types.Struct:
		return types.NewStruct(f.concreteVars(slices.Collect(t.Fields()), within), nil)
	case *types.Tuple:
		return types.NewTuple(f.concreteVars(slices.Collect(t.Variables()), within)...)
	case *types.Named:
		return f.concreteNamed(t, within)
	}
	return types.Unalias(t)
}

func (f *frame) concreteVars(vars []*types.Var, within []*types.Named) []*types.Var {
	for i, v := range vars {
		vars[i] = types.NewField(v.Pos(), v.Pkg(), v.Name(), f.concrete(v.Type(), within), v.Embedded())
	}
	return vars
}

func (f *frame) concreteNamed(t *types.Named, within []*types.Named) types.Type {
	var args []types.Type
	for arg := range t.TypeArgs().Types() {
		args = append(args, f.concrete(arg, within))
	}
	if len(args) > 0 {
		if instance, err := types.Instantiate(nil, t.Origin(), args, false); err == nil {
			t = instance.(*types.Named)
		}
	}
	// A type that a generic function declares may mention its parameters, and has no methods to lose.
	if object := t.Obj(); object.Pkg() != nil && object.Parent() != object.Pkg().Scope() && !slices.Contains(within, t) {
		return f.concrete(t.Underlying(), append(within, t))
	}
	return t
}

// isWork reports whether t is the type of package work with that name.
func isWork(t types.Type, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == load.WorkPath
}

// typeOf converts a concrete type, and gives each of its pointers a new region. It refuses one that a device lacks.
func (f *frame) typeOf(t types.Type) *ir.Type {
	converted, problem := f.convert(t, nil)
	if problem != "" {
		f.refuse(f.at, "%s", problem)
	}
	return converted
}

func (f *frame) convert(t types.Type, within []types.Type) (converted *ir.Type, problem string) {
	if t = types.Unalias(t); isWork(t, "Item") {
		return ir.Empty, ""
	} else if known := f.plain[t]; known != nil {
		return known, ""
	}
	name := ""
	if named, ok := t.(*types.Named); ok {
		name = named.Obj().Name()
		if slices.ContainsFunc(within, func(outer types.Type) bool { return types.Identical(outer, t) }) {
			return nil, fmt.Sprintf("%s points to its own type, which a device cannot lay out; use indexes into a slice", name)
		}
		within = append(within, t)
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		converted, problem = f.convertBasic(u)
	case *types.Pointer:
		if converted, problem = f.convert(u.Elem(), within); problem == "" {
			converted = ir.PointerTo(converted, ir.In(ir.Unknown))
		}
	case *types.Slice:
		if converted, problem = f.convertElement(u.Elem(), within); problem == "" {
			converted = ir.SliceOf(ir.PointerTo(converted, ir.In(ir.Unknown)))
		}
	case *types.Array:
		if converted, problem = f.convertElement(u.Elem(), within); problem == "" {
			converted = ir.ArrayOf(converted, int(min(u.Len(), maxTypeBytes+1)))
		}
	case *types.Struct:
		converted, problem = f.convertFields(name, slices.Collect(u.Fields()), within)
	case *types.Tuple:
		converted, problem = f.convertFields("results", slices.Collect(u.Variables()), within)
	case *types.Map:
		problem = noMaps
	case *types.Chan:
		problem = noChannels
	case *types.Signature:
		problem = noFuncValues
	default:
		problem = noInterfaces
	}
	if problem == "" && converted.Size > maxTypeBytes {
		problem = "the type is too large for a device; use a slice"
	} else if problem == "" && !converted.Refers {
		f.plain[t] = converted
	}
	return converted, problem
}

func (f *frame) convertElement(t types.Type, within []types.Type) (*ir.Type, string) {
	converted, problem := f.convert(t, within)
	if problem == "" && converted.Size == 0 {
		problem = "a device has no elements of size 0; use a count"
	}
	return converted, problem
}

func (f *frame) convertFields(name string, vars []*types.Var, within []types.Type) (*ir.Type, string) {
	fields := make([]ir.Field, len(vars))
	for i, v := range vars {
		t, problem := f.convert(v.Type(), within)
		if problem != "" && v.IsField() && v.Name() != "" {
			return nil, fmt.Sprintf("field %s: %s", v.Name(), problem)
		} else if problem != "" {
			return nil, problem
		}
		fields[i] = ir.Field{Name: v.Name(), Type: t}
	}
	return ir.StructOf(name, fields...), ""
}

var sizes = types.SizesFor("gc", "amd64")

func (f *frame) convertBasic(t *types.Basic) (*ir.Type, string) {
	t, _ = types.Default(t).(*types.Basic)
	switch info := t.Info(); {
	case info&types.IsBoolean != 0:
		return ir.BoolType, ""
	case info&types.IsInteger != 0:
		return ir.IntOf(int(sizes.Sizeof(t)), info&types.IsUnsigned == 0), ""
	case info&types.IsFloat != 0:
		return f.float(int(sizes.Sizeof(t))), ""
	case info&types.IsComplex != 0:
		part := f.float(int(sizes.Sizeof(t)) / 2)
		return ir.StructOf(t.Name(), ir.Field{Name: "re", Type: part}, ir.Field{Name: "im", Type: part}), ""
	case info&types.IsString != 0:
		return nil, noStrings
	case t.Kind() == types.UnsafePointer:
		return nil, "a device has no unsafe pointers; use slices, or math.Float32bits and its like"
	}
	return nil, "this cannot run on a device"
}

func (f *frame) float(size int) *ir.Type {
	if size == 8 {
		f.need("float64", "cl_khr_fp64")
	}
	return ir.FloatOf(size)
}

func isComplex(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsComplex != 0
}

func (f *frame) isFunction(e ast.Expr) bool {
	t := f.pkg.Info.TypeOf(e)
	return t != nil && isSignature(f.concrete(t, nil))
}

func isSignature(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// mayChange reports whether a function that gets a value of type t can change something with it.
func mayChange(t types.Type) bool {
	if isWork(t, "Item") { // at a barrier, others do
		return true
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return false
	case *types.Array:
		return mayChange(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(v *types.Var) bool { return mayChange(v.Type()) })
	}
	return true
}
