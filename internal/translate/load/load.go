// Package load finds the marked functions of a Go file, and the types of all that they reach.
//
// It checks only the packages that those functions use, and minds only the errors in what they use.
// So it is quick in a large program, and works while the bindings that it is to make are still undefined.
package load

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// WorkPath is the import path of package work.
const WorkPath = "github.com/clkit/clkit/work"

// A Program is a file and the packages that its marked functions need.
type Program struct {
	Fset  *token.FileSet
	Root  *Package
	File  *ast.File
	Marks []Mark

	loaded  map[*packages.Package]*Package
	byTypes map[*types.Package]*Package
	reached map[ast.Node]*Package
	skip    os.FileInfo
}

// A Package has its types, in which the imports that nothing needs are empty.
type Package struct {
	Types *types.Package
	Info  *types.Info
	// Library is set for the standard library and package work, where a user cannot change anything.
	Library bool

	listed *packages.Package
	files  []*ast.File
	decls  map[types.Object]ast.Node
	errors []types.Error
}

// A Problem is a mistake at a place in Go.
type Problem struct {
	Pos  token.Pos
	Text string
}

// File loads a Go file, and leaves out the file named output. Problems are the mistakes in what is marked.
func File(ctx context.Context, file, output string) (_ *Program, _ []Problem, err error) {
	p := &Program{Fset: token.NewFileSet(), loaded: map[*packages.Package]*Package{}}
	p.skip, _ = os.Stat(output)
	if file, err = filepath.Abs(file); err != nil {
		return nil, nil, err
	}
	own, err := os.Stat(file)
	if err != nil {
		return nil, nil, err
	}
	if _, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution); err != nil {
		return nil, nil, err
	}
	listed, err := list(ctx, file, own)
	if err != nil {
		return nil, nil, fmt.Errorf("finding the package of %s: %w", filepath.Base(file), err)
	}
	p.Root = p.parse(listed)
	p.Root.Library = false
	for _, f := range p.Root.files {
		if isFile(p.Fset.File(f.FileStart).Name(), own) {
			p.File = f
		}
	}
	if p.File == nil {
		return nil, nil, fmt.Errorf("%s cannot be both the source and the output", filepath.Base(file))
	}
	problems := p.readMarks()
	return p, append(problems, p.resolve()...), nil
}

func isFile(path string, file os.FileInfo) bool {
	info, err := os.Stat(path)
	return err == nil && file != nil && os.SameFile(info, file)
}

// list asks the go command for the file's package, or for the file alone if the build leaves it out.
func list(ctx context.Context, file string, own os.FileInfo) (*packages.Package, error) {
	config := &packages.Config{
		Mode:    packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule,
		Context: ctx, Dir: filepath.Dir(file), Tests: strings.HasSuffix(file, "_test.go"),
	}
	var failure error
	for _, pattern := range []string{".", file} {
		found, err := packages.Load(config, pattern)
		if failure = err; ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for _, listed := range found {
			if slices.ContainsFunc(listed.GoFiles, func(path string) bool { return isFile(path, own) }) {
				return listed, nil
			} else if len(listed.Errors) > 0 {
				failure = listed.Errors[0]
			}
		}
	}
	if failure == nil {
		failure = errors.New("the go command does not list it")
	}
	return nil, failure
}

func (p *Program) parse(listed *packages.Package) *Package {
	first, _, _ := strings.Cut(listed.PkgPath, "/")
	standard := listed.Module == nil && !strings.Contains(first, ".")
	pkg := &Package{listed: listed, Library: standard || listed.PkgPath == WorkPath}
	p.loaded[listed] = pkg
	for _, path := range listed.GoFiles {
		if isFile(path, p.skip) {
			continue
		}
		// A file that is being edited still yields what precedes its first error.
		if file, _ := parser.ParseFile(p.Fset, path, nil, parser.ParseComments|parser.SkipObjectResolution); file != nil && file.Name.Name == listed.Name {
			pkg.files = append(pkg.files, file)
		}
	}
	return pkg
}

// check gives every loaded package its types anew.
func (p *Program) check() {
	p.byTypes = map[*types.Package]*Package{}
	done := map[*packages.Package]*types.Package{}
	var visit func(*packages.Package) *types.Package
	visit = func(listed *packages.Package) *types.Package {
		if done[listed] != nil {
			return done[listed]
		}
		done[listed] = types.NewPackage(listed.PkgPath, listed.Name)
		done[listed].MarkComplete()
		if pkg := p.loaded[listed]; pkg != nil {
			pkg.check(p.Fset, visit)
			done[listed], p.byTypes[pkg.Types] = pkg.Types, pkg
		}
		return done[listed]
	}
	visit(p.Root.listed)
}

type importer func(path string) (*types.Package, error)

func (i importer) Import(path string) (*types.Package, error) { return i(path) }

func (pkg *Package) check(fset *token.FileSet, typesOf func(*packages.Package) *types.Package) {
	pkg.errors = nil
	config := types.Config{
		FakeImportC: true, Sizes: types.SizesFor("gc", "amd64"),
		Error: func(err error) {
			if e, ok := errors.AsType[types.Error](err); ok {
				pkg.errors = append(pkg.errors, e)
			}
		},
		Importer: importer(func(path string) (*types.Package, error) {
			if listed := pkg.listed.Imports[path]; path == "unsafe" {
				return types.Unsafe, nil
			} else if listed != nil && listed.Name != "" {
				return typesOf(listed), nil
			}
			return nil, errors.New("it is not in the build; run go mod tidy")
		}),
	}
	pkg.Info = &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
	}
	pkg.Types, _ = config.Check(pkg.listed.PkgPath, fset, pkg.files, pkg.Info) // the errors are kept above
	pkg.index()
}

// index finds the declaration of each object of the package.
func (pkg *Package) index() {
	pkg.decls = map[types.Object]ast.Node{}
	for _, file := range pkg.files {
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.File, *ast.GenDecl:
				return true
			case *ast.FuncDecl:
				pkg.decls[pkg.Info.Defs[node.Name]] = node
			case *ast.TypeSpec:
				pkg.decls[pkg.Info.Defs[node.Name]] = node
			case *ast.ValueSpec:
				for _, name := range node.Names {
					pkg.decls[pkg.Info.Defs[name]] = node
				}
			}
			return false
		})
		for _, decl := range file.Decls {
			// A constant may repeat an earlier line of its group.
			if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.CONST {
				var repeated ast.Node
				for _, spec := range group.Specs {
					spec := spec.(*ast.ValueSpec)
					if len(spec.Values) > 0 {
						repeated = spec
					}
					for _, name := range spec.Names {
						pkg.decls[pkg.Info.Defs[name]] = repeated
					}
				}
			}
		}
	}
	delete(pkg.decls, nil)
}

// Decl returns the declaration of a package's function, method, variable or type, or nil.
func (p *Program) Decl(object types.Object) (*Package, ast.Node) {
	if f, ok := object.(*types.Func); ok {
		object = f.Origin()
	}
	if pkg := p.byTypes[object.Pkg()]; pkg != nil && pkg.decls[object] != nil {
		return pkg, pkg.decls[object]
	}
	return nil, nil
}
