// Package gen writes Go bindings for OpenCL C files: the sources with their
// headers, a typed method for each kernel, and Go structs for their structs.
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
	"strings"
	"text/template"

	"github.com/clkit/clkit/compute"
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
}

// Validate reports a request that cannot work whatever the files hold.
func (r Request) Validate() error {
	switch {
	case len(r.Files) == 0:
		return errors.New("name at least one OpenCL C file")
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

// Generate builds the files on c's first device and returns their bindings. It
// writes nothing. A file that does not compile gives a [*compute.BuildError].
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
	for i, p := range programs {
		if p.Source, err = embedSource(ctx, r.Files[i], r.Options); err != nil {
			return nil, err
		}
		kernels, err := readKernels(c, p.Source.unit)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		if err := b.bind(p, kernels); err != nil {
			return nil, fmt.Errorf("%s on %v: %w", r.Files[i], c.Device(), err)
		}
	}
	out.Warnings = b.warnings
	out.Code, err = render(pkg, programs)
	return out, err
}

func (r Request) output() string {
	name := cmp.Or(r.Type, stem(r.Files[0]))
	// The suffix keeps blur_test.cl and blur_arm.cl from meaning something to the go tool.
	return cmp.Or(r.Output, strings.ToLower(strings.Join(append(words(name), "cl.go"), "_")))
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

//go:embed bindings.tmpl
var templateText string

var bindings = template.Must(template.New("bindings").
	Funcs(template.FuncMap{"literal": literal, "comment": comment}).Parse(templateText))

func render(pkg string, programs []*program) ([]byte, error) {
	var code bytes.Buffer
	err := bindings.Execute(&code, struct {
		Header, Package string
		Programs        []*program
	}{header, pkg, programs})
	if err != nil {
		return nil, err
	}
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
