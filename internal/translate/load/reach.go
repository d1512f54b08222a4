package load

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
)

// libraryImports are the only packages that a library's function may lead to. Others would bring in the runtime.
var libraryImports = []string{"cmp", "internal/byteorder", "math", "math/bits"}

// resolve loads packages until all that the marked functions reach has its types, and returns the mistakes in that.
func (p *Program) resolve() []Problem {
	for {
		p.check()
		r := p.reach(p.Marks)
		if len(r.wanted) == 0 {
			p.reached = r.seen
			return r.problems()
		}
		for _, listed := range r.wanted {
			p.parse(listed)
		}
	}
}

func (p *Program) reach(marks []Mark) *reach {
	r := &reach{Program: p, seen: map[ast.Node]*Package{}, selected: map[string]bool{}}
	for _, mark := range marks {
		r.visit(p.Root, mark.Decl)
	}
	for r.visitMethods() {
	}
	return r
}

// Editable lists the declarations that some marks use in the file's own module, in the order of their files and lines.
func (p *Program) Editable(marks []Mark) (decls []ast.Node) {
	for decl, pkg := range p.reach(marks).seen {
		if own, module := p.Root.listed.Module, pkg.listed.Module; pkg == p.Root || !pkg.Library && own != nil && module != nil && module.Path == own.Path {
			decls = append(decls, decl)
		}
	}
	slices.SortFunc(decls, func(a, b ast.Node) int {
		return cmp.Or(cmp.Compare(p.Fset.File(a.Pos()).Name(), p.Fset.File(b.Pos()).Name()), cmp.Compare(a.Pos(), b.Pos()))
	})
	return decls
}

// MayRunOnDevice reports whether a declaration is one that the marked functions use, or is marked in another file.
func (p *Program) MayRunOnDevice(decl ast.Decl) bool {
	f, ok := decl.(*ast.FuncDecl)
	return p.reached[decl] != nil || ok && f.Doc != nil && slices.ContainsFunc(f.Doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//clkit:") })
}

// A reach is one walk from the marked functions.
type reach struct {
	*Program
	seen     map[ast.Node]*Package
	named    []*types.Named
	selected map[string]bool // the names after a dot
	wanted   []*packages.Package
	missing  []Problem
}

func (r *reach) visit(pkg *Package, decl ast.Node) {
	if r.seen[decl] != nil {
		return
	}
	r.seen[decl] = pkg
	for _, file := range pkg.files {
		for _, spec := range file.Imports {
			if spec.Name != nil && spec.Name.Name == "." && file.FileStart <= decl.Pos() && decl.Pos() < file.FileEnd {
				path, _ := strconv.Unquote(spec.Path.Value)
				r.want(pkg, path, spec.Name)
			}
		}
	}
	ast.Inspect(decl, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			r.selected[node.Sel.Name] = true
		case *ast.Ident:
			r.use(pkg, node)
		}
		return true
	})
}

func (r *reach) use(pkg *Package, id *ast.Ident) {
	object := pkg.Info.Uses[id]
	if name, ok := object.(*types.PkgName); ok {
		r.want(pkg, name.Imported().Path(), id)
	} else if object != nil {
		if owner, decl := r.Decl(object); decl != nil {
			if named, ok := object.Type().(*types.Named); ok && r.seen[decl] == nil && named.Obj() == object {
				r.named = append(r.named, named)
			}
			r.visit(owner, decl)
		}
	}
}

func (r *reach) want(by *Package, path string, at *ast.Ident) {
	switch listed := by.listed.Imports[path]; {
	case by.Library && !slices.Contains(libraryImports, path) || path == "unsafe" || path == "C":
	case listed == nil || listed.Name == "":
		r.missing = append(r.missing, Problem{at.Pos(), "package " + path + " is not in the build; run go mod tidy"})
	case r.loaded[listed] == nil && !slices.Contains(r.wanted, listed):
		r.wanted = append(r.wanted, listed)
	}
}

// visitMethods takes in the methods that generic code may call through a constraint, and reports whether there were new ones.
func (r *reach) visitMethods() bool {
	before := len(r.seen)
	for _, named := range slices.Clone(r.named) {
		for method := range named.Methods() {
			if pkg, decl := r.Decl(method); decl != nil && r.selected[method.Name()] {
				r.visit(pkg, decl)
			}
		}
	}
	return len(r.seen) > before
}

func (r *reach) problems() []Problem {
	problems := r.missing
	for decl, pkg := range r.seen {
		for _, e := range pkg.errors {
			// A tab starts a further line of the error before.
			if !pkg.Library && decl.Pos() <= e.Pos && e.Pos < decl.End() && !strings.HasPrefix(e.Msg, "\t") {
				problems = append(problems, Problem{e.Pos, e.Msg})
			}
		}
	}
	return problems
}
