package load

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A Change is a place where a variable may get another value than it was declared with.
type Change struct {
	Pos token.Pos
	// Addressed is set if the place only takes the address of the variable, or of a part of it.
	Addressed bool
}

// Changes yields the changes in some code. With through set, a change of what a variable's slice holds counts as well.
func (pkg *Package) Changes(code ast.Node, through bool, yield func(*types.Var, Change)) {
	note := func(place ast.Expr, addressed bool) {
		if v := pkg.Root(place, through); v != nil {
			yield(v, Change{place.Pos(), addressed})
		}
	}
	ast.Inspect(code, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for _, place := range node.Lhs {
				note(place, false)
			}
		case *ast.IncDecStmt:
			note(node.X, false)
		case *ast.RangeStmt:
			note(node.Key, false)
			note(node.Value, false)
		case *ast.UnaryExpr:
			if node.Op == token.AND {
				note(node.X, true)
			}
		case *ast.SliceExpr:
			if through || !pkg.isReference(node.X) {
				note(node.X, true)
			}
		case *ast.SelectorExpr:
			if s := pkg.Info.Selections[node]; s != nil && s.Kind() == types.MethodVal && !isPointer(s.Recv()) {
				if receiver := s.Obj().(*types.Func).Signature().Recv(); receiver != nil && isPointer(receiver.Type()) {
					note(node.X, true)
				}
			}
		case *ast.CallExpr:
			if through {
				pkg.passedSlices(node, note)
			}
		}
		return true
	})
}

func (pkg *Package) passedSlices(call *ast.CallExpr, note func(place ast.Expr, addressed bool)) {
	if pkg.Info.Types[call.Fun].IsBuiltin() {
		if name := types.ExprString(call.Fun); (name == "copy" || name == "clear") && len(call.Args) > 0 {
			note(call.Args[0], false)
		}
		return
	}
	for _, arg := range call.Args {
		if pkg.isReference(arg) {
			note(arg, true)
		}
	}
}

// Root returns the variable that a place is part of, unless the place declares that.
func (pkg *Package) Root(place ast.Expr, through bool) *types.Var {
	var inner ast.Expr
	switch place := place.(type) {
	case *ast.Ident:
		v, _ := pkg.Info.Uses[place].(*types.Var)
		return v
	case *ast.ParenExpr:
		return pkg.Root(place.X, through)
	case *ast.SelectorExpr:
		if pkg.Info.Selections[place] == nil { // it is another package's
			return pkg.Root(place.Sel, through)
		}
		inner = place.X
	case *ast.IndexExpr:
		inner = place.X
	case *ast.SliceExpr:
		inner = place.X
	}
	if inner == nil || !through && pkg.isReference(inner) {
		return nil
	}
	return pkg.Root(inner, through)
}

func (pkg *Package) isReference(e ast.Expr) bool {
	t := pkg.Info.TypeOf(e)
	if t == nil {
		return false
	}
	_, isSlice := t.Underlying().(*types.Slice)
	return isSlice || isPointer(t)
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// A TableChange is a change of a package's variable, and the declaration that it is in.
type TableChange struct {
	Change
	In ast.Decl
}

// TableChanges lists the changes of packages' variables, in the order of the source. Libraries are trusted to make none by address.
func (p *Program) TableChanges() map[*types.Var][]TableChange {
	changes := map[*types.Var][]TableChange{}
	for _, pkg := range p.loaded {
		for _, file := range pkg.files {
			for _, decl := range file.Decls {
				pkg.Changes(decl, true, func(v *types.Var, c Change) {
					if v.Kind() == types.PackageVar && (!c.Addressed || !pkg.Library) {
						changes[v] = append(changes[v], TableChange{c, decl})
					}
				})
			}
		}
	}
	return changes
}
