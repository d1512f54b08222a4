package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"

	"github.com/clkit/clkit/internal/translate/ir"
	"github.com/clkit/clkit/internal/translate/load"
)

// maxTableBytes is the constant memory that every device has.
const maxTableBytes = 64 << 10

// table returns a package's variable, as the constant that its declaration gives.
func (f *frame) table(v *types.Var) *ir.Expr {
	key := v.Pkg().Path() + "." + v.Name()
	if known := f.tables[key]; known != nil {
		return f.useTable(known, v.Type())
	}
	if t := f.typeOf(v.Type()); t.Size == 0 {
		return ir.ZeroOf(t)
	}
	f.checkUnchanged(v)
	pkg, decl := f.program.Decl(v)
	spec, _ := decl.(*ast.ValueSpec)
	var value *ir.Expr
	if spec != nil && len(spec.Values) == len(spec.Names) {
		value = f.tableValue(pkg, spec.Values[slices.IndexFunc(spec.Names, func(id *ast.Ident) bool { return id.Name == v.Name() })])
	}
	if value == nil {
		f.refuse(f.at, "the package's variable %s is not declared with a literal of constants, so its value is unknown until the program runs; "+
			"pass it to the kernel as an argument", v.Name())
	}
	return f.useTable(f.addTable(key, v.Name(), value), v.Type())
}

func (f *frame) useTable(table *ir.Expr, t types.Type) *ir.Expr {
	if _, isSlice := t.Underlying().(*types.Slice); isSlice {
		return f.wholeSlice(table)
	}
	return table
}

// tableValue returns a literal of constants, or the elements if that is a slice. For anything else it returns nil.
func (f *frame) tableValue(pkg *load.Package, e ast.Expr) (value *ir.Expr) {
	isLiteral := true
	ast.Inspect(e, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CompositeLit, *ast.KeyValueExpr, *ast.ParenExpr, nil:
			return true
		case ast.Expr:
			id, _ := node.(*ast.Ident)
			field, _ := pkg.Info.Uses[id].(*types.Var)
			isLiteral = isLiteral && (pkg.Info.Types[node].Value != nil || pkg.Info.Types[node].IsType() || field != nil && field.IsField())
		}
		return false
	})
	if !isLiteral {
		return nil
	}
	own := f.enter(pkg, e, &ir.Func{Name: "a table"}, f.at)
	steps := own.collect(func() {
		literal, _ := ast.Unparen(e).(*ast.CompositeLit)
		if t, isSlice := own.goType(e).Underlying().(*types.Slice); isSlice && literal != nil {
			value = own.sliceElements(literal, t)
		} else {
			value = own.expr(e)
		}
	})
	if value.Type.Refers {
		f.refuse(f.at, "a table cannot hold slices or pointers on a device; use arrays")
	} else if len(steps) > 0 { // a stand-in for something refused
		panic(abort{})
	}
	return value
}

func (f *frame) addTable(key, name string, value *ir.Expr) *ir.Expr {
	if f.tableBytes += (value.Type.Size + 15) &^ 15; f.tableBytes > maxTableBytes {
		f.note(f.at, "with %s the tables have %d bytes, and a device may take only %d; pass it to the kernel as a slice", name, f.tableBytes, maxTableBytes)
	}
	f.tables[key] = (&ir.Var{Name: name, Type: value.Type, Space: ir.Constant, Init: value}).Expr()
	return f.tables[key]
}

// textTable returns the bytes of a constant string that is indexed.
func (f *frame) textTable(text string) *ir.Expr {
	key := fmt.Sprintf("%q", text)
	if known := f.tables[key]; known != nil {
		return known
	}
	value := ir.Make(ir.ArrayOf(ir.IntOf(1, false), len(text)))
	for _, b := range []byte(text) {
		value.Args = append(value.Args, ir.Whole(value.Type.Elem, int64(b)))
	}
	return f.addTable(key, "text", value)
}

// checkUnchanged refuses a variable that the program assigns, since the device would not see that.
func (f *frame) checkUnchanged(v *types.Var) {
	var doubt *load.TableChange
	for _, c := range f.tableChanges[v] {
		decl, isFunc := c.In.(*ast.FuncDecl)
		if !c.Addressed || isFunc && decl.Name.Name == "init" {
			f.refuse(f.at, "the package's variable %s is changed at %s, and a device would not see that; pass it to the kernel as an argument",
				v.Name(), f.describe(c.Pos))
		}
		if !f.program.MayRunOnDevice(c.In) && (doubt == nil || c.Pos < doubt.Pos) {
			doubt = &c
		}
	}
	if doubt != nil {
		text := fmt.Sprintf("the device gets %s as it is declared, and will not see any change that is made through this reference", v.Name())
		f.Warnings = append(f.Warnings, Refusal{Problem: load.Problem{Pos: doubt.Pos, Text: text}})
	}
}

func (f *frame) describe(pos token.Pos) string {
	position := f.program.Fset.Position(pos)
	return fmt.Sprintf("%s:%d", filepath.Base(position.Filename), position.Line)
}

// checkTarget refuses an assignment to a package's variable.
func (f *frame) checkTarget(place ast.Expr) {
	if v := f.pkg.Root(place, true); v != nil && v.Kind() == types.PackageVar {
		f.visited[place] = true
		f.refuse(place.Pos(), "this writes to the package's variable %s, which is read-only on a device; write to a slice that the kernel is given", v.Name())
	}
}
