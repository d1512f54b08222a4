package signature

import (
	"fmt"
	"reflect"
)

// CheckValue reports why a Go value of type g cannot be passed by value as t.
func (t *Type) CheckValue(g reflect.Type) error {
	if err := CheckPlain(g); err != nil {
		return err
	}
	return t.match(g, matched{})
}

// CheckElement reports why a buffer of g cannot stand behind a pointer to t.
// Beyond what CheckValue accepts, scalars and vectors of one scalar may be
// mixed, bytes may stand behind char or for a whole array, and anything behind void.
func (t *Type) CheckElement(g reflect.Type) error {
	if err := CheckPlain(g); err != nil {
		return err
	}
	err := t.match(g, matched{})
	if err == nil || t.Kind == Void || t.Kind == Array && isBytes(g, t.Size) {
		return nil
	}
	lane, goLane := t, g
	for lane.Kind == Vector || lane.Kind == Array {
		lane = lane.Elem
	}
	if lane.Kind == Int || lane.Kind == Uint || lane.Kind == Float {
		for elem, _ := lanesOf(goLane); elem != nil; elem, _ = lanesOf(goLane) {
			// Three lanes lack the padding of the device's vectors, so every
			// element but the first would be misread.
			if t.Kind == Vector && t.Len == 3 && goLane.Size() == 3*elem.Size() {
				return err
			}
			goLane = elem
		}
	}
	if lane.match(goLane, matched{}) == nil || lane.isChar() && goLane.Kind() == reflect.Uint8 {
		return nil
	}
	return err
}

func isBytes(g reflect.Type, size int) bool {
	return g.Kind() == reflect.Array && g.Len() == size && g.Elem() == reflect.TypeFor[byte]()
}

func (t *Type) isChar() bool { return t.Kind == Int && t.Size == 1 }

func (t *Type) match(g reflect.Type, seen matched) error {
	switch t.Kind {
	case Unknown:
		return nil
	case Int, Uint, Float:
		kind := scalarKind(g)
		if int(g.Size()) == t.Size && (kind == t.Kind || t.Enum && (kind == Int || kind == Uint)) {
			return nil
		}
	case Vector, Array:
		return t.matchSequence(g, seen)
	case Struct:
		if g.Kind() == reflect.Struct {
			return t.matchStruct(g, seen)
		}
		if isBytes(g, t.Size) { // as in bindings that were generated with a fall back
			return nil
		}
	case Opaque:
		if int(g.Size()) == t.Size {
			return nil
		}
		return fmt.Errorf("%v takes %d bytes on the device, but Go's %v takes %d", t, t.Size, g, g.Size())
	}
	return t.mismatch(g)
}

func (t *Type) mismatch(g reflect.Type) error {
	return fmt.Errorf("%v does not match Go's %v; use %s", t, g, t.goSpelling())
}

func (t *Type) matchSequence(g reflect.Type, seen matched) error {
	elem, length := lanesOf(g)
	switch {
	case elem == nil:
		return t.mismatch(g)
	case t.Kind == Vector && t.Len == 3 && length == 3 && t.Elem.match(elem, seen) == nil:
		return fmt.Errorf("%v takes %d bytes, as four lanes do, but Go's %v takes %d; use %s", t, t.Size, g, g.Size(), t.goSpelling())
	case length != t.goLen():
		return t.mismatch(g)
	}
	err := t.Elem.match(elem, seen)
	if err != nil && t.Kind == Vector {
		return t.mismatch(g)
	}
	return err
}

// goLen is the length of the Go array that matches a vector or array.
func (t *Type) goLen() int {
	if t.Kind == Vector && t.Len == 3 {
		return 4
	}
	return t.Len
}

// goSpelling says what matches t in Go.
func (t *Type) goSpelling() string {
	switch t.Kind {
	case Int:
		return fmt.Sprintf("int%d", 8*t.Size)
	case Uint:
		return fmt.Sprintf("uint%d", 8*t.Size)
	case Float:
		if t.Size == 2 {
			return "Half (a uint16 type with a method Float32() float32)"
		}
		return fmt.Sprintf("float%d", 8*t.Size)
	case Vector, Array:
		return fmt.Sprintf("[%d]%s", t.goLen(), t.Elem.goSpelling())
	case Struct:
		return "struct{…} with the same fields"
	case Opaque:
		return fmt.Sprintf("[%d]byte", t.Size)
	case Image2D, Image3D:
		return "an image"
	case Sampler:
		return "a sampler"
	}
	return "raw bytes"
}

// lanesOf views g as an array, a complex number being two floats. elem is nil
// for other types.
func lanesOf(g reflect.Type) (elem reflect.Type, length int) {
	switch g.Kind() {
	case reflect.Array:
		return g.Elem(), g.Len()
	case reflect.Complex64:
		return reflect.TypeFor[float32](), 2
	case reflect.Complex128:
		return reflect.TypeFor[float64](), 2
	}
	return nil, 0
}

// scalarKind returns Int, Uint or Float, or Unknown if g is not a real number.
func scalarKind(g reflect.Type) Kind {
	switch g.Kind() {
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return Int
	case reflect.Uint16:
		if g.Implements(reflect.TypeFor[interface{ Float32() float32 }]()) {
			return Float
		}
		return Uint
	case reflect.Uint, reflect.Uint8, reflect.Uint32, reflect.Uint64:
		return Uint
	case reflect.Float32, reflect.Float64:
		return Float
	}
	return Unknown
}
