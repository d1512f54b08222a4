package gen

import (
	"context"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/source"
	"github.com/clkit/clkit/internal/translate"
	"github.com/clkit/clkit/internal/translate/load"
	"github.com/clkit/clkit/work/bind"
)

// function is what the template needs for a Go function of numbers.
type function struct {
	Var, Name, Signature, ID string
	translate.Code
}

// bindGo translates a Go file, and gives p a method for each kernel.
func (b *binder) bindGo(ctx context.Context, p *program, file string, given []string, output string) error {
	options, err := source.ParseOptions(given)
	if err != nil {
		return err
	}
	t, err := translate.File(ctx, file, output)
	if err != nil {
		return err
	}
	b.warnings = append(b.warnings, t.Warnings...)
	if t.Constraint != "" {
		b.constraint = t.Constraint
	}
	s := speller{binder: b}
	if isSameDir(file, output) {
		s.own = t.Package
	}
	name := SourceName(file)
	p.Manifest, p.Source = &t.Manifest, &embedded{File: name, Options: options.Canonical, Texts: map[string]string{name: t.Text}}
	p.Origin, p.IsEmpty = filepath.Base(file), len(t.Kernels) == 0
	names := scope{}.claimAll(mapped(t.Kernels, func(k translate.Kernel) string { return methodName(k.Name()) }), methodGroup)
	for i, k := range t.Kernels {
		p.Methods = append(p.Methods, s.method(names[i], k))
	}
	for _, f := range t.Funcs {
		p.Funcs = append(p.Funcs, function{b.global.claim(f.Name()+"Func", justName), f.Name(), s.spell(f.Signature()), f.ID, f.Code})
	}
	// Linters would call the marked functions unused. A file that only some builds have cannot be relied on, and its name may say so.
	if s.own != nil && t.Constraint == "" && !strings.Contains(stem(file), "_") {
		marked := append(mapped(t.Kernels, func(k translate.Kernel) string { return k.Name() }), mapped(p.Funcs, func(f function) string { return f.Name })...)
		p.Marked = slices.DeleteFunc(marked, func(name string) bool { return name == "_" || token.IsExported(name) })
	}
	if s.hidden != "" {
		return fmt.Errorf("%s uses the type %s, which %s cannot name; export it, or generate into its own package", file, s.hidden, output)
	}
	return nil
}

// SourceName is the name of a Go file's translation within its bindings.
func SourceName(file string) string { return stem(file) + ".cl" }

func isSameDir(a, b string) bool {
	x, errA := os.Stat(filepath.Dir(a))
	y, errB := os.Stat(filepath.Dir(b))
	return errA == nil && errB == nil && os.SameFile(x, y)
}

// A speller writes types as the generated file must.
type speller struct {
	*binder
	own    *types.Package // nil if the file is in another
	hidden string         // a type that it cannot name
}

func (s *speller) method(name string, k translate.Kernel) method {
	m := method{Name: name, Kernel: k.Name(), Doc: k.Doc, Device: &k.Device}
	params := slices.Collect(k.Signature().Params().Variables())[1:]
	for _, param := range params {
		t, isLocal := s.paramType(param.Type())
		m.Params = append(m.Params, variable{Type: t, IsLocal: isLocal, IsOmitted: k.Omitted[param]})
	}
	// A parameter must not hide a package that the body names.
	for i, name := range (scope{s.pkg("bind"): true}).claimAll(mapped(params, func(v *types.Var) string { return paramName(v.Name()) }), justName) {
		m.Params[i].Name = name
	}
	return m
}

func (s *speller) paramType(t types.Type) (_ string, isLocal bool) {
	slice, ok := t.Underlying().(*types.Slice)
	if !ok {
		return s.spell(t), false
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Name() == "Local" && named.Obj().Pkg().Path() == load.WorkPath {
		return s.pkg("compute") + ".Local[" + s.spell(slice.Elem()) + "]", true
	}
	return "*" + s.pkg("compute") + ".Buffer[" + s.spell(slice.Elem()) + "]", false
}

func (s *speller) spell(t types.Type) string {
	if named, ok := t.(*types.Named); ok && named.Obj().Pkg() != nil && named.Obj().Pkg() != s.own {
		if !token.IsExported(named.Obj().Name()) || named.Obj().Pkg().Name() == "main" {
			s.hidden = named.Obj().Name()
		}
	}
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == s.own {
			return ""
		}
		return s.importName(pkg.Path(), pkg.Name())
	})
}

// manifest spells m in Go, with a line for each element.
func (b *binder) manifest(m bind.Manifest) string {
	var text strings.Builder
	list := func(name string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&text, "\n%ss: []%s.%[1]s{\n%[3]s},", name, b.pkg("bind"), strings.Join(lines, ""))
		}
	}
	list("Check", mapped(m.Checks, func(c bind.Check) string {
		return fmt.Sprintf("{File: %q, Line: %d, Format: %q},\n", c.File, c.Line, c.Format)
	}))
	list("Need", mapped(m.Needs, func(n bind.Need) string {
		return fmt.Sprintf("{File: %q, Line: %d, What: %q, Extension: %q},\n", n.File, n.Line, n.What, n.Extension)
	}))
	list("Decl", mapped(m.Decls, func(d bind.Decl) string {
		return fmt.Sprintf("{File: %q, First: %q, Lines: %d, Sum: %#08x},\n", d.File, d.First, d.Lines, d.Sum)
	}))
	if text.Len() > 0 {
		text.WriteByte('\n')
	}
	return b.pkg("bind") + ".Manifest{" + text.String() + "}"
}

func (b *binder) kernelLiteral(k *bind.Kernel) string {
	text := fmt.Sprintf("%s.Kernel{Name: %q, ID: %q", b.pkg("bind"), k.Name, k.ID)
	if len(k.Params) > 0 {
		text += fmt.Sprintf(", Params: %#v", k.Params)
	}
	if k.Layouts != nil {
		text += fmt.Sprintf(", Layouts: %#v", k.Layouts)
	}
	if k.Groups {
		text += ", Groups: true"
	}
	if k.Scratch > 0 {
		text += fmt.Sprint(", Scratch: ", k.Scratch)
	}
	if k.Panics {
		text += ", Panics: true"
	}
	return text + "}"
}
