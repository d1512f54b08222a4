package gen

import (
	"fmt"
	"slices"

	"github.com/clkit/clkit/internal/signature"
	"github.com/clkit/clkit/work/bind"
)

// program is what the template needs for one source file.
type program struct {
	Type          string
	Name, Version string
	Source        *embedded
	Methods       []method
	Structs       []*structure
	Omitted       []string // why kernels have no method

	// These are for a Go file.
	Origin   string
	Manifest *bind.Manifest
	Funcs    []function
	Marked   []string // the Go functions to mention
	IsEmpty  bool     // it has no kernel

	structNames map[structKey]string
}

func (p *program) SourceFunc() string { return p.Type + "Source" }
func (p *program) BuildFunc() string  { return prefixed("Build", p.Type) }
func (p *program) NewFunc() string    { return prefixed("New", p.Type) }

func programNames(typeName string) []string {
	p := program{Type: typeName}
	return []string{p.Type, p.SourceFunc(), p.BuildFunc(), p.NewFunc()}
}

type method struct {
	Name, Kernel string
	Doc          string
	Group        string // the required work-group size, if any
	Params       []variable
	Device       *bind.Kernel // of a Go kernel
}

func methodGroup(name string) []string { return []string{name, "Launch" + name} }

// variable is a parameter or a field.
type variable struct {
	Name, Type, Note   string
	IsLocal, IsOmitted bool // as a Go kernel's argument
}

// binder names things for one generated file.
type binder struct {
	global   scope
	layouts  layouts
	byLayout map[int]string // the first Go struct with each layout
	warnings []string
	warned   map[string]bool

	imports    map[string]string // the name for each path
	constraint string
}

func newBinder(declared []string) *binder {
	b := &binder{
		global: scope{}, layouts: layouts{map[*signature.Type]int{}, map[string]int{}},
		byLayout: map[int]string{}, warned: map[string]bool{}, imports: map[string]string{},
	}
	for _, name := range declared {
		b.global[name] = true
	}
	return b
}

// warn says a thing once for each program.
func (b *binder) warn(p *program, text string) {
	if text = p.Source.unit.Files[0].Path + ": " + text; !b.warned[text] {
		b.warned[text], b.warnings = true, append(b.warnings, text)
	}
}

func (b *binder) namePrograms(r Request) []*program {
	names := []string{r.Type}
	if r.Type == "" {
		names = b.global.claimAll(mapped(r.Files, func(file string) string { return exported(stem(file)) }), programNames)
	}
	return mapped(names, func(name string) *program {
		for _, taken := range programNames(name) {
			b.global[taken] = true
		}
		return &program{Type: name, structNames: map[structKey]string{}}
	})
}

// bind gives p a method for each kernel that compute can launch.
func (b *binder) bind(p *program, kernels []*signature.Kernel) error {
	docs := readDocs(p.Source)
	wanted := mapped(kernels, func(k *signature.Kernel) string { return methodName(k.Name) })
	names := scope{}.claimAll(wanted, methodGroup)
	for i, k := range kernels {
		if !k.Known {
			return fmt.Errorf("the driver does not describe kernel %s; choose another device", k.Name)
		}
		if param, ok := findKind(k, signature.Unknown); ok {
			return fmt.Errorf("the type of %s in kernel %s cannot be resolved, as %s", param.Name, k.Name, param.Type.Reason.Text)
		}
		if param, ok := findKind(k, signature.Other); ok {
			why := fmt.Sprintf("The kernel %s has no method, as compute has no Go type for its parameter %s.", k.Name, param.Name)
			p.Omitted = append(p.Omitted, why)
			b.warn(p, why)
			continue
		}
		m := method{Name: names[i], Kernel: k.Name, Doc: docs[k.Name]}
		if g := k.RequiredGroup; g[0] > 0 {
			m.Group = fmt.Sprintf("%d × %d × %d", g[0], g[1], g[2])
		}
		paramNames := scope{}.claimAll(mapped(k.Params, func(p signature.Param) string { return paramName(p.Name) }), justName)
		for j, param := range k.Params {
			m.Params = append(m.Params, variable{Name: paramNames[j], Type: b.paramType(p, param)})
		}
		p.Methods = append(p.Methods, m)
	}
	return nil
}

func findKind(k *signature.Kernel, kind signature.Kind) (signature.Param, bool) {
	i := slices.IndexFunc(k.Params, func(p signature.Param) bool { return p.Type.Kind == kind })
	if i < 0 {
		return signature.Param{}, false
	}
	return k.Params[i], true
}
