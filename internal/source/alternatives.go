package source

import (
	"slices"
	"strconv"
	"strings"
)

// alternative is a header that a macro-named include may stand for.
type alternative struct {
	condition string // for #if: true when the include means this header
	header    headerName
}

// choice fixes a macro to one of its possible definitions; nil is undefined.
type choice struct {
	name       string
	definition *mark
}

// alternatives expands an operand under every combination of the definitions that
// may be in force. It reports false if one of them cannot be evaluated.
func (e *flattener) alternatives(operand []token) ([]alternative, bool) {
	var found []alternative
	pending := [][]choice{nil}
	for tried := 0; len(pending) > 0; {
		choices := pending[0]
		pending = pending[1:]
		x := macroExpansion{choices: choices}
		result := x.expand(operand)
		switch {
		case x.undecided != "":
			s := e.macros.get(x.undecided)
			// Names with two underscores are the compiler's, unless the user defines them.
			if s.untracked || len(s.definitions) == 0 && strings.HasPrefix(x.undecided, "__") || len(choices) > maxAlternatives {
				return nil, false
			}
			for _, d := range s.definitions {
				pending = append(pending, append(slices.Clip(choices), choice{x.undecided, d}))
			}
			if s.undefined {
				pending = append(pending, append(slices.Clip(choices), choice{name: x.undecided}))
			}
		case x.failed:
			return nil, false
		default:
			tried++
			if h, ok := parseHeaderName(spell(result)); ok {
				found = append(found, alternative{e.condition(choices), h})
			}
		}
		if tried+len(pending) > maxAlternatives {
			return nil, false
		}
	}
	return found, true
}

// condition spells out for the driver when the choices are the actual ones.
func (e *flattener) condition(choices []choice) string {
	terms := []string{"1"}
	for _, c := range choices {
		if c.definition == nil {
			terms = append(terms, "!defined("+c.name+")")
			continue
		}
		e.includeMacros[c.name] = true
		terms = append(terms, "defined("+c.name+")")
		if number, inSource := e.numbers[c.definition]; inSource {
			terms = append(terms, selector(c.name)+" == "+strconv.Itoa(number))
		} else {
			terms = append(terms, "!defined("+selector(c.name)+")")
		}
	}
	return strings.Join(terms, " && ")
}

// selector names the macro that holds the number of a macro's latest definition.
func selector(name string) string { return generatedPrefix + "which_" + name }

func (e *flattener) numberDefinition(c *cursor, m *mark) {
	if e.numbers[m] == 0 {
		e.numbers[m] = len(e.numbers) + 1
	}
	name := selector(m.macroName())
	c.copyTo(m.end)
	e.out.write("\n#undef " + name + "\n#define " + name + " " + strconv.Itoa(e.numbers[m]) + "\n")
	c.resync(m.end)
}
