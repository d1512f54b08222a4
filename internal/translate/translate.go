// Package translate turns the marked functions of a Go file into OpenCL C, in four phases:
//
//   - load finds the marks, and the types of all that they reach.
//   - lower rewrites that in the small language of ir, with Go's checks and order of evaluation spelled out.
//   - pass removes and hoists checks, and makes barriers safe from panics.
//   - emit writes the text.
//
// It needs the go command, but no driver.
package translate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/translate/emit"
	"github.com/clkit/clkit/internal/translate/ir"
	"github.com/clkit/clkit/internal/translate/load"
	"github.com/clkit/clkit/internal/translate/lower"
	"github.com/clkit/clkit/work/bind"
)

// A Result is a translated file.
type Result struct {
	Package    *types.Package
	Constraint string // the file's //go:build line, if it has one
	Code              // of all the kernels
	Kernels    []Kernel
	Funcs      []Func
	Warnings   []string
}

// Code is OpenCL C, and what the host must know of it.
type Code struct {
	Text     string
	Manifest bind.Manifest
}

// A Kernel is a function that is marked //clkit:kernel.
type Kernel struct {
	*types.Func
	Doc    string
	Device bind.Kernel
	// Omitted has the parameters of size 0, which the device does not get.
	Omitted map[*types.Var]bool
}

// A Func is a function that is marked //clkit:func.
type Func struct {
	*types.Func
	ID string
	Code
}

// IsGo reports whether a path names a Go file.
func IsGo(path string) bool { return filepath.Ext(path) == ".go" }

// File translates a file. It does not read output, which holds the bindings. Go that a device cannot run gives an [*Error].
func File(ctx context.Context, file, output string) (*Result, error) {
	program, problems, err := load.File(ctx, file, output)
	if err != nil {
		return nil, err
	}
	t := &translator{Program: program, result: &Result{Package: program.Root.Types, Constraint: constraintOf(program.File)}, lines: map[string][]string{}}
	if t.outputDir, err = filepath.Abs(filepath.Dir(output)); err != nil {
		return nil, err
	}
	for _, problem := range problems {
		t.refusals = append(t.refusals, lower.Refusal{Problem: problem})
	}
	if len(problems) == 0 && len(program.Marks) == 0 {
		return nil, fmt.Errorf("%s has no function with the line //clkit:kernel or //clkit:func above it", file)
	} else if len(problems) == 0 { // lowering needs right types
		if err := t.translate(ctx); err != nil {
			return nil, err
		}
	}
	if len(t.refusals) > 0 {
		return nil, &Error{t.describe(t.refusals)}
	}
	t.result.Warnings = t.describe(t.warnings)
	return t.result, nil
}

func constraintOf(file *ast.File) string {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if parsed, err := constraint.Parse(comment.Text); err == nil && comment.Pos() < file.Package && constraint.IsGoBuild(comment.Text) {
				return "//go:build " + parsed.String()
			}
		}
	}
	return ""
}

type translator struct {
	*load.Program
	result             *Result
	refusals, warnings []lower.Refusal
	outputDir          string
	lines              map[string][]string // of Go files
}

func (t *translator) translate(ctx context.Context) error {
	changes := t.TableChanges()
	kernels, file := lower.NewUnit(t.Program, changes), emit.NewFile("go_")
	for _, mark := range t.Marks {
		if err := ctx.Err(); err != nil {
			return err
		}
		object, _ := t.Root.Info.Defs[mark.Decl.Name].(*types.Func)
		if problem := lower.Check(mark); problem != nil {
			t.refusals = append(t.refusals, lower.Refusal{Problem: *problem})
		} else if !mark.Kernel {
			t.function(object, mark, lower.NewUnit(t.Program, changes))
		} else if k := kernels.Kernel(mark); len(kernels.Refusals) == 0 {
			t.result.Kernels = append(t.result.Kernels, describeKernel(object, mark, k, file.Kernel(k)))
		}
	}
	t.result.Code = t.finish(kernels, file)
	t.result.Text = header + t.result.Text
	t.result.Manifest.Decls = t.decls(slices.DeleteFunc(slices.Clone(t.Marks), func(m load.Mark) bool { return !m.Kernel })...)
	return nil
}

// header says nothing of the file, whose name is no part of the program's key.
const header = `// Translated from Go by clcache gen.
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#endif

`

func describeKernel(object *types.Func, mark load.Mark, k ir.Kernel, name string) Kernel {
	d := Kernel{Func: object, Doc: strings.TrimSpace(mark.Decl.Doc.Text()), Omitted: map[*types.Var]bool{}}
	d.Device = bind.Kernel{Name: object.Name(), ID: name, Groups: k.Groups, Scratch: k.Scratch, Panics: k.Panics()}
	var passed []types.Type
	for i, param := range k.Params {
		v := object.Signature().Params().At(i)
		if d.Omitted[v] = param.Type.Size == 0; param.Type.Size > 0 {
			d.Device.Params, passed = append(d.Device.Params, param.Name), append(passed, v.Type())
		}
	}
	d.Device.Layouts = layouts(passed)
	return d
}

// function gives the code names of its own, since a program may hold the functions of many packages.
func (t *translator) function(object *types.Func, mark load.Mark, unit *lower.Unit) {
	fn, file := unit.Func(mark), emit.NewFile("go_")
	if len(unit.Refusals) > 0 {
		t.finish(unit, file)
		return
	}
	file.Entry(fn)
	file = emit.NewFile(fmt.Sprintf("clkit_go%.8x_", sha256.Sum256([]byte(file.Text()))))
	id := file.Entry(fn)
	code := t.finish(unit, file)
	code.Manifest.Decls = t.decls(mark)
	t.result.Funcs = append(t.result.Funcs, Func{object, id, code})
}

func (t *translator) finish(unit *lower.Unit, file *emit.File) (code Code) {
	t.refusals, t.warnings = append(t.refusals, unit.Refusals...), append(t.warnings, unit.Warnings...)
	for _, need := range unit.Needs {
		name, line := t.place(need.Pos)
		code.Manifest.Needs = append(code.Manifest.Needs, bind.Need{File: name, Line: line, What: need.What, Extension: need.Extension})
		code.Text += fmt.Sprintf("#pragma OPENCL EXTENSION %s : enable\n\n", need.Extension)
	}
	for _, site := range file.Sites {
		name, line := t.place(site.Pos)
		code.Manifest.Checks = append(code.Manifest.Checks, bind.Check{File: name, Line: line, Format: site.Format})
	}
	code.Text += file.Text()
	return code
}

func (t *translator) place(pos token.Pos) (file string, line int) {
	position := t.Fset.Position(pos)
	return filepath.Base(position.Filename), position.Line
}

// An Error lists all the places in Go that a device cannot run, each as file:line:column: text, with a further line for each call that leads there.
type Error struct{ Places []string }

func (e *Error) Error() string { return strings.Join(e.Places, "\n") }

func (t *translator) describe(list []lower.Refusal) (places []string) {
	here, _ := filepath.Abs(".")
	at := func(pos token.Pos) token.Position {
		position := t.Fset.Position(pos)
		if relative, err := filepath.Rel(here, position.Filename); err == nil && len(relative) < len(position.Filename) {
			position.Filename = relative
		}
		return position
	}
	slices.SortStableFunc(list, func(a, b lower.Refusal) int {
		return cmp.Or(cmp.Compare(at(a.Pos).Filename, at(b.Pos).Filename), cmp.Compare(a.Pos, b.Pos))
	})
	for _, r := range slices.CompactFunc(list, func(a, b lower.Refusal) bool { return a.Pos == b.Pos }) {
		text := fmt.Sprintf("%v: %s", at(r.Pos), r.Text)
		for _, call := range r.Calls {
			text += fmt.Sprintf("\n\tin %s, which %s calls at %v", call.Callee, call.Caller, at(call.Pos))
		}
		places = append(places, text)
	}
	return places
}
