package gen

import (
	"fmt"
	"strings"

	"github.com/clkit/clkit/internal/signature"
)

// structure is a Go struct, or another name for one with the same fields.
type structure struct {
	Name, Original string
	Alias          string
	Fields         []variable
}

type structKey struct {
	name   string
	layout int
}

func (b *binder) paramType(p *program, param signature.Param) string {
	switch kind := param.Type.Kind; {
	case kind == signature.Image2D || kind == signature.Image3D:
		return b.pkg("compute") + ".AnyImage"
	case kind == signature.Sampler:
		return "*" + b.pkg("compute") + ".Sampler"
	case kind == signature.Void && param.Space == signature.Local:
		return b.pkg("compute") + ".Local[byte]"
	case kind == signature.Void:
		return b.pkg("compute") + ".AnyBuffer"
	}
	t := b.goType(p, param.Type, param.Name)
	switch {
	case !param.Pointer:
		return t
	case param.Space == signature.Local:
		return b.pkg("compute") + ".Local[" + t + "]"
	}
	return "*" + b.pkg("compute") + ".Buffer[" + t + "]"
}

// goType spells t in Go. A struct without a name is called after its place.
func (b *binder) goType(p *program, t *signature.Type, place string) string {
	switch t.Kind {
	case signature.Int, signature.Uint:
		if t.Kind == signature.Int || t.Enum { // compilers choose an enumeration's sign
			return fmt.Sprintf("int%d", 8*t.Size)
		}
		return fmt.Sprintf("uint%d", 8*t.Size)
	case signature.Float:
		if t.Size == 2 {
			return b.pkg("compute") + ".Half"
		}
		return fmt.Sprintf("float%d", 8*t.Size)
	case signature.Vector:
		return fmt.Sprintf("%s.Vec%d[%s]", b.pkg("compute"), t.Len, b.goType(p, t.Elem, place))
	case signature.Array:
		return fmt.Sprintf("[%d]%s", t.Len, b.goType(p, t.Elem, place))
	case signature.Struct:
		return b.declare(p, t, place)
	}
	b.warn(p, fmt.Sprintf("%s is %s in Go, as %s.", t.Label(place), bytesOf(t.Size), t.Reason.Text))
	return bytesOf(t.Size)
}

func bytesOf(size int) string { return fmt.Sprintf("[%d]byte", size) }

// declare returns the name of t's Go struct, and adds it to p the first time.
func (b *binder) declare(p *program, t *signature.Type, place string) string {
	s := &structure{Original: t.Name}
	name := strings.TrimSuffix(strings.TrimSpace(strings.TrimPrefix(t.Name+" ", "struct ")), "_t")
	if name == "" {
		name, s.Original = place, "a struct without a name"
	}
	key := structKey{camel(name), b.layouts.of(t)}
	if known, ok := p.structNames[key]; ok {
		return known
	}
	s.Name = b.global.claim(p.Type+key.name, justName)
	p.structNames[key], p.Structs = s.Name, append(p.Structs, s)
	// One Go type serves a struct under all its typedefs and in all the programs
	// that include it, so that a buffer can pass from kernel to kernel.
	if s.Alias = b.byLayout[key.layout]; s.Alias == "" {
		b.byLayout[key.layout] = s.Name
		s.Fields = b.fields(p, t, name)
	}
	return s.Name
}

// fields spells out all padding, which Go's own would not match on every architecture.
func (b *binder) fields(p *program, t *signature.Type, place string) (fields []variable) {
	names := scope{}.claimAll(mapped(t.Fields, func(f signature.Field) string { return exported(f.Name) }), justName)
	end := 0
	padTo := func(offset int) {
		if offset > end {
			fields = append(fields, variable{Name: "_", Type: bytesOf(offset - end)})
		}
	}
	for i, f := range t.Fields {
		padTo(f.Offset)
		field := variable{Name: names[i], Type: b.goType(p, f.Type, place+"_"+f.Name)}
		if t.Misaligned(f) {
			field.Type, field.Note = bytesOf(f.Type.Size), "a packed "+field.Type
			b.warn(p, fmt.Sprintf("%s has byte arrays in Go for the packed fields that Go cannot align.", t.Label(place)))
		}
		fields, end = append(fields, field), f.Offset+f.Type.Size
	}
	padTo(t.Size)
	return fields
}

// layouts gives one number to the types that differ only in their typedefs' names.
type layouts struct {
	byType map[*signature.Type]int // a type may be nested along very many paths
	byText map[string]int
}

func (l layouts) of(t *signature.Type) int {
	if n := l.byType[t]; n != 0 || t == nil {
		return n
	}
	text := fmt.Append(nil, t.Kind, t.Size, t.Len, l.of(t.Elem))
	for _, f := range t.Fields {
		text = fmt.Appendf(text, " %s %d %d", f.Name, f.Offset, l.of(f.Type))
	}
	if l.byText[string(text)] == 0 {
		l.byText[string(text)] = len(l.byText) + 1
	}
	l.byType[t] = l.byText[string(text)]
	return l.byType[t]
}
