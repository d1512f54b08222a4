package signature

import (
	"fmt"
	"reflect"
)

// matched holds the structs that have passed, since one may be nested along very many paths.
type matched map[pairing]bool

type pairing struct {
	device *Type
	host   reflect.Type
}

// matchStruct pairs the fields in order. Go fields named _ are padding.
func (t *Type) matchStruct(g reflect.Type, seen matched) error {
	if seen[pairing{t, g}] {
		return nil
	}
	var goFields []reflect.StructField
	for f := range g.Fields() {
		if f.Name != "_" {
			goFields = append(goFields, f)
		}
	}
	for i, f := range t.Fields {
		if i == len(goFields) {
			return fmt.Errorf("field %s of %v, at offset %d, is missing from Go's %v; add it as %s", f.Name, t, f.Offset, g, f.Type.goSpelling())
		}
		goField := goFields[i]
		if err := f.Type.match(goField.Type, seen); err != nil && (!isBytes(goField.Type, f.Type.Size) || !t.Misaligned(f)) {
			return fmt.Errorf("field %s of %v (%s in Go): %w", f.Name, t, goField.Name, err)
		}
		if offset := int(goField.Offset); offset != f.Offset {
			return fmt.Errorf("field %s of %v is at offset %d on the device, but %s of Go's %v is at offset %d; %s",
				f.Name, t, f.Offset, goField.Name, g, offset, paddingAdvice(f.Offset-offset, "before "+goField.Name))
		}
	}
	if len(goFields) > len(t.Fields) {
		return fmt.Errorf("field %s of Go's %v is not in %v; remove it, or name it _ if it is padding", goFields[len(t.Fields)].Name, g, t)
	}
	if size := int(g.Size()); size != t.Size {
		missing := t.Size - size
		if missing > 0 && g.NumField() > 0 {
			// New padding starts after the last field, inside what Go adds itself.
			last := g.Field(g.NumField() - 1)
			missing = t.Size - int(last.Offset+last.Type.Size())
		}
		return fmt.Errorf("%v takes %d bytes on the device, but Go's %v takes %d; %s", t, t.Size, g, size, paddingAdvice(missing, "at the end"))
	}
	seen[pairing{t, g}] = true
	return nil
}

// Misaligned reports a field of a packed struct that Go cannot put in its place.
// A byte array of its size may stand for it.
func (t *Type) Misaligned(f Field) bool {
	align := f.Type.goAlign()
	return f.Offset%align != 0 || t.Size%align != 0
}

// goAlign is the alignment of the matching Go type on a 64-bit host.
func (t *Type) goAlign() int {
	align := 1
	switch t.Kind {
	case Int, Uint, Float:
		return max(t.Size, 1)
	case Vector, Array:
		return t.Elem.goAlign()
	case Struct:
		if t.align != 0 {
			return t.align
		}
		for _, f := range t.Fields {
			if a := f.Type.goAlign(); f.Offset%a == 0 && t.Size%a == 0 {
				align = max(align, a)
			}
		}
	}
	return align
}

func paddingAdvice(missing int, where string) string {
	if missing > 0 {
		return fmt.Sprintf("add the field `_ [%d]byte` %s", missing, where)
	}
	return fmt.Sprintf("remove %d bytes of padding %s or, as Go cannot pack a struct, pad the device's", -missing, where)
}
