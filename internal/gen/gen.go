// Package gen writes Go bindings for OpenCL C files and Go kernels: the sources with
// their headers, a typed method for each kernel, and Go structs for their structs.
package gen

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"go/format"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/translate"
)

// Request describes one generated file.
type Request struct {
	Files   []string
	Options []string // the compiler's arguments, one in each element
	Output  string   // by default named after Type, or else the first file
	Package string   // by default that of the Go files beside Output, or main

	// These need a single file.
	Type string // by default named after the file
	Name string // for compute.Source

	Version string

	// Own has what a project file says of each file, if one does. Its options come first, and its version wins.
	Own map[int]compute.Source
}

// source returns the settings of the i-th file.
func (r Request) source(i int) compute.Source {
	own := r.Own[i]
	return compute.Source{File: r.Files[i], Name: cmp.Or(own.Name, r.Name), Version: cmp.Or(own.Version, r.Version), Options: slices.Concat(own.Options, r.Options)}
}

// Validate reports a request that cannot work whatever the files hold.
func (r Request) Validate() error {
	switch {
	case len(r.Files) == 0:
		return errors.New("name at least one OpenCL C or Go file")
	case len(r.Files) > 1 && (r.Type != "" || r.Name != ""):
		return errors.New("a type or a name applies to one file; generate each file on its own")
	case r.Package != "" && (!token.IsIdentifier(r.Package) || r.Package == "_"):
		return fmt.Errorf("%q cannot be the name of a Go package", r.Package)
	case r.Type != "" && !isTypeName(r.Type):
		return fmt.Errorf("%q cannot be the name of the Go type; try one such as Kernels", r.Type)
	case r.Output != "" && filepath.Ext(r.Output) != ".go":
		return fmt.Errorf("the output %q must end in .go", r.Output)
	}
	return nil
}

// NeedsDriver reports whether one of the files is OpenCL C.
func (r Request) NeedsDriver() bool {
	return slices.ContainsFunc(r.Files, func(file string) bool { return !translate.IsGo(file) })
}

// Generate returns the bindings of the files, and writes nothing. It builds OpenCL C on c's first device, and
// a file that does not compile gives a [*compute.BuildError]. For Go alone c may be nil.
func Generate(ctx context.Context, c *compute.Context, r Request) (*File, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	out := &File{Path: r.output()}
	pkg, declared, err := readPackage(out.Path, r.Package)
	if err != nil {
		return nil, err
	}
	b := newBinder(declared)
	programs := b.namePrograms(r)
	var refused []string
	for i, p := range programs {
		src := r.source(i)
		if p.Name, p.Version = src.Name, src.Version; translate.IsGo(src.File) {
			err = b.bindGo(ctx, p, src.File, src.Options, out.Path)
		} else {
			err = b.bindC(ctx, c, p, src.File, src.Options)
		}
		if e, ok := errors.AsType[*translate.Error](err); ok {
			refused = append(refused, e.Places...)
		} else if err != nil {
			return nil, err
		}
	}
	if refused != nil {
		return nil, &translate.Error{Places: refused}
	}
	out.Warnings = b.warnings
	out.Code, err = b.render(pkg, programs)
	return out, err
}

func (b *binder) bindC(ctx context.Context, c *compute.Context, p *program, file string, options []string) (err error) {
	if p.Source, err = embedSource(ctx, file, options); err != nil {
		return err
	}
	kernels, err := readKernels(c, p.Source.unit)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if err := b.bind(p, kernels); err != nil {
		return fmt.Errorf("%s on %v: %w", file, c.Device(), err)
	}
	return nil
}

func (r Request) output() string {
	name := cmp.Or(r.Type, stem(r.Files[0]))
	// The suffix keeps blur_test.cl and blur_arm.cl from meaning something to the go tool.
	suffix, dir := "cl.go", ""
	if translate.IsGo(r.Files[0]) { // the bindings name the types of its package
		if dir = filepath.Dir(r.Files[0]); strings.HasSuffix(r.Files[0], "_test.go") {
			name, suffix = strings.TrimSuffix(name, "_test"), "cl_test.go"
		}
	}
	return cmp.Or(r.Output, filepath.Join(dir, strings.ToLower(strings.Join(append(words(name), suffix), "_"))))
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

//go:embed bindings.tmpl
var templateText string

func (b *binder) render(pkg string, programs []*program) ([]byte, error) {
	bindings := template.Must(template.New("bindings").Funcs(template.FuncMap{
		"literal": literal, "comment": comment, "manifest": b.manifest, "kernel": b.kernelLiteral, "pkg": b.pkg,
	}).Parse(templateText))
	var body, code bytes.Buffer
	if err := bindings.Execute(&body, programs); err != nil {
		return nil, err
	}
	fmt.Fprintf(&code, "%s\n\n%s\n\npackage %s\n\nimport (\n%s)\n%s", header, b.constraint, pkg, strings.Join(b.importLines(), "\n"), &body)
	// gofmt can need several passes to settle a doc comment's lists and indents.
	text := code.Bytes()
	for range 8 {
		formatted, err := format.Source(text)
		if err != nil {
			return nil, fmt.Errorf("formatting the bindings: %w", err)
		}
		if bytes.Equal(formatted, text) {
			break
		}
		text = formatted
	}
	return text, nil
}
