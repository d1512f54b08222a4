package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/translate/ir"
	"github.com/clkit/clkit/internal/translate/load"
)

// builtin lowers a call of one of Go's own functions.
func (f *frame) builtin(e *ast.CallExpr) *ir.Expr {
	name := types.ExprString(ast.Unparen(e.Fun))
	switch name {
	case "make", "new", "append":
		f.refuse(e.Pos(), "%s allocates, which a device cannot; use an array, as in var a [16]float32 and a[:n], work.MakeLocal, or a slice that the kernel is given", name)
	case "print", "println":
		f.refuse(e.Pos(), "a device cannot print; write to a slice, or debug the kernel under work.Run")
	case "recover":
		f.refuse(e.Pos(), "a device has no recover; a panic comes back as the launch's error")
	case "delete":
		f.refuse(e.Pos(), noMaps)
	case "close":
		f.refuse(e.Pos(), noChannels)
	case "panic":
		return f.panic(e)
	}
	f.ordered(e.Args...)
	var args []*ir.Expr
	for _, arg := range e.Args {
		if isTuple(f.pkg.Info.TypeOf(arg)) {
			args = f.spread(arg)
		} else {
			args = append(args, f.expr(arg))
		}
	}
	switch x := args[0]; name {
	case "len", "cap":
		if x.Type.Kind == ir.Pointer {
			return ir.Number(x.Type.Elem.Len)
		} else if name == "cap" && x.Type.IsSlice {
			return x.Part(ir.SliceCap)
		}
		return length(x)
	case "min", "max":
		for _, y := range args[1:] {
			x = ir.Named(name, x.Type, x, y)
		}
		return x
	case "real":
		return x.Part(0)
	case "imag":
		return x.Part(1)
	case "complex":
		return ir.Make(f.typeOf(f.goType(e)), args...)
	case "copy":
		return f.copy(x, args[1])
	case "clear":
		x = f.pin(x)
		f.repeat(length(x), func(i *ir.Expr) { f.store(element(x, i), zero(element(x, i).Type)) })
		return ir.ZeroOf(ir.Empty)
	}
	f.refuse(e.Pos(), "%s cannot run on a device", name)
	return nil
}

// panic reports a constant or an integer. Of any other value it gives the text, and evaluates nothing.
func (f *frame) panic(e *ast.CallExpr) *ir.Expr {
	arg := e.Args[0]
	text := "panic(" + types.ExprString(arg) + ")"
	basic, _ := f.pkg.Info.TypeOf(arg).(*types.Basic)
	if value := f.constantOf(arg); value != nil && value.Kind() == constant.String {
		text = constant.StringVal(value)
	} else if basic != nil && basic.Info()&types.IsInteger != 0 {
		value := f.value(arg)
		f.check(e.Pos(), ir.Never, verb(value, true), value)
		return ir.ZeroOf(ir.Empty)
	}
	f.check(e.Pos(), ir.Never, strings.ReplaceAll(text, "%", "%%"))
	return ir.ZeroOf(ir.Empty)
}

// mathFunctions has the builtin for each function of packages math and work that has one. Others are translated from their source.
var mathFunctions = func() map[string]string {
	names := map[string]string{
		"Abs": "fabs", "Mod": "fmod", "RoundToEven": "rint", "Gamma": "tgamma", "Nextafter32": "nextafter", "Max": "math_max", "Min": "math_min",
		"Float32bits": "bits", "Float32frombits": "bits", "Float64bits": "bits", "Float64frombits": "bits", "IsNaN": "is_nan", "Signbit": "sign_bit",
	}
	for name := range strings.FieldsSeq("Acos Acosh Asin Asinh Atan Atan2 Atanh Cbrt Ceil Copysign Cos Cosh Erf Erfc Exp Exp2 Expm1 FMA Floor Hypot " +
		"Log Log10 Log1p Log2 Logb Nextafter Pow Remainder Round Rsqrt Sin Sinh Sqrt Tan Tanh Trunc") {
		names[name] = strings.ToLower(name)
	}
	return names
}()

// exactFunctions give in float32 what they give in float64, rounded.
var exactFunctions = map[string]bool{
	"Abs": true, "Ceil": true, "Copysign": true, "Floor": true, "Max": true, "Min": true, "Mod": true, "Round": true, "RoundToEven": true, "Sqrt": true, "Trunc": true,
}

var (
	bitFunctions = map[string]string{"LeadingZeros": "leading_zeros", "TrailingZeros": "trailing_zeros", "OnesCount": "ones_count", "Len": "bit_length", "RotateLeft": "rotate_left"}
	itemMethods  = map[string]string{
		"Global": "get_global_id", "GlobalSize": "get_global_size", "Local": "get_local_id",
		"LocalSize": "get_local_size", "Group": "get_group_id", "Groups": "get_num_groups",
	}
)

// intrinsic lowers a library's function that the device has in its own way. For any other it returns nil.
func (f *frame) intrinsic(c *closure, args []*ir.Expr, e *ast.CallExpr) *ir.Expr {
	if c.object == nil || !c.pkg.Library {
		return nil
	} else if slices.Contains(args, nil) {
		panic(abort{})
	}
	name, family := c.object.Name(), strings.TrimRight(c.object.Name(), "123468")
	result := func() *ir.Type { return f.typeOf(f.goType(e)) }
	switch path := c.pkg.Types.Path(); {
	case path == load.WorkPath && (name == "Min" || name == "Max"):
	case (path == "math" || path == load.WorkPath) && mathFunctions[name] != "":
		return ir.Named(mathFunctions[name], result(), args...)
	case path == "math/bits" && bitFunctions[family] != "":
		return ir.Named(bitFunctions[family], result(), args...)
	case path == "math/bits" && name == "Mul64":
		x, y := f.pin(args[0]), f.pin(args[1])
		return ir.Make(result(), ir.Named("mul_hi", x.Type, x, y), ir.Apply(x, token.MUL, y))
	case path == "sync/atomic" && c.object.Signature().Recv() == nil:
		return f.atomic(strings.TrimSuffix(strings.TrimSuffix(family, "Int"), "Uint"), args)
	case path == load.WorkPath && strings.HasPrefix(name, "Atomic"):
		return f.atomic(strings.TrimPrefix(name, "Atomic"), args)
	case path == load.WorkPath:
		return f.workIntrinsic(name, args, result)
	}
	return nil
}

func (f *frame) workIntrinsic(name string, args []*ir.Expr, result func() *ir.Type) *ir.Expr {
	switch {
	case itemMethods[name] != "":
		f.fn.Groups, f.fn.Sized = f.fn.Groups || !strings.HasPrefix(name, "Global"), f.fn.Sized || name == "GlobalSize"
		return ir.Named(itemMethods[name], ir.IntType, args[1])
	case name == "Barrier":
		f.fn.Syncs, f.fn.Groups = true, true
		f.add(&ir.Stmt{Action: ir.Barrier})
		return ir.ZeroOf(ir.Empty)
	case name == "MakeLocal":
		return f.makeLocal(f.localElement(result()), args[1])
	case name == "scratch":
		elem := f.localElement(result())
		f.fn.Scratch = max(f.fn.Scratch, elem.Size)
		data, n := ir.Named("scratch", ir.PointerTo(elem, ir.In(ir.Local))), ir.Named("group_items", ir.IntType)
		return ir.Make(ir.SliceOf(data.Type), data, n, n)
	}
	return nil
}

func (f *frame) localElement(slice *ir.Type) *ir.Type {
	elem := slice.Fields[ir.SliceData].Type.Elem
	if elem.Refers {
		f.refuse(f.at, "work-items cannot share slices or pointers; share indexes")
	}
	return elem
}

// maxLocalBytes is the local memory that every device has.
const maxLocalBytes = 32 << 10

func (f *frame) makeLocal(elem *ir.Type, count *ir.Expr) *ir.Expr {
	const asParameter = "take a work.Local as a parameter of the kernel, whose length the launch then gives"
	n, ok := count.Int()
	switch {
	case !ok:
		f.refuse(f.at, "the length of MakeLocal must be a constant; or %s", asParameter)
	case !f.once:
		f.refuse(f.at, "MakeLocal cannot be in a loop or a condition, or after a label; call it once, at the start")
	case n < 0:
		f.refuse(f.at, "the length is negative")
	}
	if f.localBytes += int(min(n, maxLocalBytes+1)) * elem.Size; f.localBytes > maxLocalBytes {
		f.refuse(f.at, "the kernel's local memory passes the %d bytes that every device has; use less, or %s", maxLocalBytes, asParameter)
	}
	v := &ir.Var{Type: ir.ArrayOf(elem, int(n)), Space: ir.Local, Changes: true, Addressed: true}
	f.fn.Shared, f.fn.Groups = append(f.fn.Shared, v), true
	return f.wholeSlice(v.Expr())
}

func (f *frame) atomic(name string, args []*ir.Expr) *ir.Expr {
	if !slices.Contains([]string{"Add", "Min", "Max", "And", "Or", "Swap", "CompareAndSwap", "Load", "Store"}, name) {
		return nil
	}
	args[0] = f.address(f.follow(args[0], f.at))
	result := args[0].Type.Elem
	if result.Size == 8 {
		f.need("atomic functions of 64 bits", "cl_khr_int64_base_atomics")
	}
	if f.noteStore(args[0]); name == "CompareAndSwap" {
		result = ir.BoolType
	} else if name == "Store" {
		name = "Swap"
	}
	return f.temporary(ir.Named("atomic"+name, result, args...))
}
