// Package emit writes lowered functions as OpenCL C 1.2.
//
// Go's names may be anything, and OpenCL reserves many. So a variable or a field gets an underscore at its
// end, a kernel gets _go there, and all else that has file scope gets a prefix. Other names are our own.
package emit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit/clkit/internal/translate/ir"
)

// A File collects definitions, each after those that it uses.
type File struct {
	// Sites are the places that may panic. The code numbers them from 1.
	Sites []ir.Site

	prefix      string
	names       names
	definitions []string
	byText      map[string]string
	types       map[*ir.Type]string
	funcs       map[*ir.Func]string
	tables      map[*ir.Var]string
	syncs       bool // the kernel that is being written may have barriers
}

// NewFile starts a file whose names have the given prefix.
func NewFile(prefix string) *File {
	return &File{prefix: prefix, names: names{}, byText: map[string]string{}, types: map[*ir.Type]string{}, funcs: map[*ir.Func]string{}, tables: map[*ir.Var]string{}}
}

// Text returns the definitions.
func (f *File) Text() string {
	const optimize = "#ifdef __CLKIT_SIMULATOR__ // Oclgrind cannot run all that its optimiser makes\n#pragma clang optimize %s\n#endif\n"
	return fmt.Sprintf(optimize+"\n%s\n"+optimize, "off", strings.Join(f.definitions, "\n"), "on")
}

// self stands for its own name in a definition.
const self = "\x00"

// define adds a definition unless an equal one is there, and returns its name.
func (f *File) define(wanted, text string) string {
	key := wanted + " " + text
	if strings.HasPrefix(text, "typedef") { // Go converts freely between structs with the same fields
		key = text
	}
	if f.byText[key] == "" {
		name := f.names.claim(f.prefix, identifier(wanted), "")
		f.byText[key], f.definitions = name, append(f.definitions, strings.ReplaceAll(text, self, name))
	}
	return f.byText[key]
}

func (f *File) site(s ir.Site) int {
	if !slices.Contains(f.Sites, s) {
		f.Sites = append(f.Sites, s)
	}
	return slices.Index(f.Sites, s) + 1
}

// names are those that are taken in a scope.
type names map[string]bool

// maxName is short enough for the files that PoCL names after kernels.
const maxName = 60

// identifier returns a name like Go's, of ASCII letters, digits and single underscores between them.
func identifier(wanted string) string {
	var plain strings.Builder
	for _, r := range wanted {
		switch {
		case r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z':
			plain.WriteRune(r)
		case r > 0x7f:
			fmt.Fprintf(&plain, "u%04x", r)
		default:
			plain.WriteByte(' ')
		}
	}
	base := strings.Join(strings.Fields(plain.String()), "_")
	if base = strings.TrimRight(base[:min(len(base), maxName)], "_"); base == "" || base[0] <= '9' {
		base = "v" + base
	}
	return base
}

// claim takes a name, with a number after its base if need be.
func (n names) claim(prefix, base, suffix string) string {
	name := prefix + base + suffix
	for count := 2; n[name]; count++ {
		name = prefix + base + strconv.Itoa(count) + suffix
	}
	n[name] = true
	return name
}

// local claims the name of a variable, a field or a label.
func (n names) local(wanted string) string { return n.claim("", identifier(wanted), "_") }

var spaces = [...]string{ir.Local: "local ", ir.Global: "global ", ir.Constant: "constant "}

func scalarName(t *ir.Type) string {
	switch t.Kind {
	case ir.Bool:
		return "uchar"
	case ir.Float:
		return map[int]string{4: "float", 8: "double"}[t.Size]
	}
	name := map[int]string{1: "char", 2: "short", 4: "int", 8: "long"}[t.Size]
	if !t.Signed {
		return "u" + name
	}
	return name
}

func (f *File) typeName(t *ir.Type) string {
	switch {
	case t.Size == 0:
		return "char" // only pointers to it are written
	case t.Kind < ir.Array:
		return scalarName(t)
	case t.Kind == ir.Pointer:
		// The space follows the type, where it also suits a pointer to a pointer.
		if space := spaces[t.Region.Space()]; t.Elem.Kind == ir.Pointer {
			return f.typeName(t.Elem) + space + "*"
		} else {
			return space + f.typeName(t.Elem) + " *"
		}
	}
	if f.types[t] == "" {
		f.types[t] = f.defineStruct(t)
	}
	return f.types[t]
}

// declare returns a type and a name.
func (f *File) declare(t *ir.Type, name string) string {
	if t.Kind == ir.Pointer {
		return f.typeName(t) + name
	}
	return f.typeName(t) + " " + name
}

// defineStruct also wraps an array, so that it is a value.
func (f *File) defineStruct(t *ir.Type) string {
	bare := func(t *ir.Type) string { return strings.ReplaceAll(f.typeName(t), f.prefix, "") }
	var members []string
	wanted := t.Name
	switch {
	case t.Kind == ir.Array:
		wanted, members = fmt.Sprintf("%s array%d", bare(t.Elem), t.Len), []string{f.declare(t.Elem, fmt.Sprintf("at[%d]", t.Len))}
	case t.IsSlice:
		data := t.Fields[ir.SliceData].Type
		wanted, members = bare(data)+" slice", []string{f.declare(data, "at"), "long len, cap"}
	default:
		members = f.members(t)
	}
	if wanted == "" {
		wanted = "struct"
	}
	return f.define(wanted, "typedef struct { "+strings.Join(members, "; ")+"; } "+self+";\n")
}

// members leaves out the fields of size 0, but keeps the room and the alignment that Go gives them.
func (f *File) members(t *ir.Type) (list []string) {
	end, align := 0, 1
	for i, name := range fieldNames(t) {
		if field := t.Fields[i]; field.Type.Size > 0 {
			member := f.declare(field.Type, name)
			if natural := (end + field.Type.Align - 1) / field.Type.Align * field.Type.Align; natural != field.Offset || end == 0 && hasAlignedGap(t) {
				member += fmt.Sprintf(" __attribute__((aligned(%d)))", gapAlignment(t, i))
			}
			list, end, align = append(list, member), field.Offset+field.Type.Size, max(align, field.Type.Align)
		}
	}
	if (end+align-1)/align*align < t.Size {
		list = append(list, fmt.Sprintf("char padding[%d]", t.Size-end))
	}
	return list
}

func hasAlignedGap(t *ir.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f ir.Field) bool { return f.Type.Size == 0 && f.Type.Align > 1 })
}

// gapAlignment is that which puts the i-th field where Go has it.
func gapAlignment(t *ir.Type, i int) int {
	if offset := t.Fields[i].Offset; offset > 0 {
		return min(offset&-offset, t.Align)
	}
	return t.Align
}

func fieldNames(t *ir.Type) []string {
	list, taken := make([]string, len(t.Fields)), names{}
	for i, field := range t.Fields {
		if list[i] = field.Name; !t.IsSlice {
			list[i] = taken.local(field.Name)
		}
	}
	return list
}
