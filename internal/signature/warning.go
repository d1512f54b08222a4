package signature

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/driver"
)

// Reason says why a type is Opaque or Unknown.
type Reason struct {
	Text     string // a clause, such as "it is a union"
	FallBack bool   // the type may have fields, which then go unchecked
}

func byteArrayFor(what string) Reason { return Reason{Text: "it is " + what} }
func fallBack(why string) Reason      { return Reason{Text: why, FallBack: true} }

// Warnings tells of the parameters' types that a launch cannot check field by field.
func (s *Set) Warnings() []string {
	if s.listsWarnings {
		return s.warnings
	}
	// Without a list there are no reasons either, and only a name can show that all is well.
	var kernels []*Kernel
	for i := range s.entries {
		if k, ok := s.Kernel(s.entries[i].name); ok {
			kernels = append(kernels, k)
		}
	}
	return listWarnings(kernels, func(t *Type) Reason {
		if name, _, _ := strings.Cut(t.Name, " "); slices.Contains([]string{"", "bool", "union", "opaque"}, name) {
			return Reason{}
		}
		return fallBack("its cache entry does not describe it; build it once with CLKIT_CACHE=refresh")
	})
}

// listWarnings has one for each type whose reason is a fall back.
func listWarnings(kernels []*Kernel, reasonOf func(*Type) Reason) (warnings []string) {
	seen, said := map[*Type]bool{}, map[string]bool{}
	say := func(format string, args ...any) {
		if text := fmt.Sprintf(format, args...); !said[text] {
			said[text], warnings = true, append(warnings, text)
		}
	}
	var visit func(t *Type, place string)
	visit = func(t *Type, place string) {
		if t.Kind != Struct && t.Kind != Array && t.Kind != Opaque && t.Kind != Unknown || seen[t] {
			return
		}
		seen[t] = true
		switch why := reasonOf(t); {
		case t.Kind == Array:
			visit(t.Elem, place)
		case t.Kind == Struct:
			for _, f := range t.Fields {
				visit(f.Type, f.Name)
			}
		case why.FallBack && t.Kind == Opaque:
			say("%s is checked only by its size, as %s", t.Label(place), why.Text)
		case why.FallBack:
			say("%s is not checked, as %s", t.Label(place), why.Text)
		}
	}
	for _, k := range kernels {
		if !k.Known && len(k.Params) > 0 {
			say("kernel %s is not checked, as the driver does not describe its parameters", driver.AsWritten(k.Name))
			continue
		}
		for _, p := range k.Params {
			visit(p.Type, p.Name)
		}
	}
	return warnings
}

// Label names t in a message, by the field or parameter that has it if it has no name of its own.
func (t *Type) Label(place string) string {
	if slices.Contains([]string{"", "struct", "union", "pointer", "opaque"}, t.Name) || isUnnamed(t.Name) {
		return "the type of " + place
	}
	return t.Name
}

// isUnnamed recognises how drivers report a type without a name: "struct (unnamed at FILE:LINE)".
func isUnnamed(name string) bool { return strings.Contains(name, ":") }
