package signature

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// CheckPlain refuses a Go type whose bytes mean nothing on a device: one that
// holds a pointer of any sort, or has size 0.
func CheckPlain(g reflect.Type) error {
	if g == nil {
		return errors.New("nil has no bytes to give a device")
	}
	const advice = "use numbers, and arrays and structs of them"
	switch path, holder := findPointer(g, map[reflect.Type]bool{}); {
	case holder != nil && path == "":
		return fmt.Errorf("%v holds a Go pointer, which a device cannot follow; %s", g, advice)
	case holder != nil:
		return fmt.Errorf("%v holds a Go pointer in %s (%v), which a device cannot follow; %s", g, strings.TrimPrefix(path, "."), holder, advice)
	case g.Size() == 0:
		return fmt.Errorf("%v has size 0; %s", g, advice)
	}
	return nil
}

// findPointer returns the first part of g that holds an address, or nil. It
// looks once into each struct, which may be nested along very many paths.
func findPointer(g reflect.Type, seen map[reflect.Type]bool) (path string, holder reflect.Type) {
	switch g.Kind() {
	case reflect.Array:
		if path, holder := findPointer(g.Elem(), seen); holder != nil {
			return "[0]" + path, holder
		}
	case reflect.Struct:
		if seen[g] {
			break
		}
		seen[g] = true
		for f := range g.Fields() {
			if path, holder := findPointer(f.Type, seen); holder != nil {
				return "." + f.Name + path, holder
			}
		}
	case reflect.Chan, reflect.Func, reflect.Interface, reflect.Map, reflect.Pointer,
		reflect.Slice, reflect.String, reflect.Uintptr, reflect.UnsafePointer:
		return "", g
	}
	return "", nil
}
