package signature

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxInlinedTokens bounds the work on macros that multiply at every level.
const maxInlinedTokens = 1 << 18

// inliner writes out the uses of macros that declare structs or fields, so that
// their names can be found. It does not know which definition is in force: it
// writes each under a condition that the driver evaluates.
type inliner struct {
	macros macros
	out    []token
}

func inlineDeclarations(tokens []token, m macros) []token {
	in := inliner{macros: m}
	in.copy(tokens, nil)
	return in.out
}

// definitionMarker names the macro that counts, from 1, which definition of
// name the driver met last.
func definitionMarker(name string) string { return "clkit_definition_" + name }

func (in *inliner) directives(format string, args ...any) {
	in.out = append(in.out, lex(fmt.Sprintf(format, args...))...)
}

// copy passes tokens on. active lists the macros that they came from.
func (in *inliner) copy(tokens []token, active []string) {
	for i := 0; i < len(tokens); {
		t, end := tokens[i], i+1
		switch {
		case t.text == "(":
			end = skipGroup(tokens, i)
			in.out = append(in.out, tokens[i:end]...)
		case in.canInline(t.text, textAt(tokens, end) == "(", active):
			if in.macros[t.text][0].callable {
				end = skipGroup(tokens, end)
			}
			in.inline(tokens[i:end], append(slices.Clip(active), t.text))
		default:
			in.out = append(in.out, t)
			if name := definedName(t); in.macros.declares(name) {
				in.directives("#undef %[1]s\n#define %[1]s %d", definitionMarker(name), 1+in.macros.index(name, t.text))
			}
		}
		i = end
	}
}

func (in *inliner) canInline(name string, called bool, active []string) bool {
	if !in.macros.declares(name) || slices.Contains(active, name) || len(active) == maxMacroDepth || len(in.out) > maxInlinedTokens {
		return false
	}
	callable := in.macros[name][0].callable
	return (called || !callable) && !slices.ContainsFunc(in.macros[name], func(d macro) bool { return d.callable != callable })
}

func (in *inliner) inline(use []token, active []string) {
	name := use[0].text
	in.directives("#if !defined(%s) || !defined(%s)", name, definitionMarker(name))
	in.out = append(in.out, token{text: spell(use), kind: verbatim})
	for i, d := range in.macros[name] {
		in.directives("#elif %s == %d", definitionMarker(name), i+1)
		in.copy(d.substitute(d.arguments(use)), active)
	}
	in.directives("#endif")
}

// arguments splits a use of the macro, by the names of its parameters.
func (d macro) arguments(use []token) map[string][]token {
	args := map[string][]token{}
	start, depth := 2, 0
	for i := start; i < len(use) && len(args) < len(d.params); i++ {
		text := use[i].text
		takesRest := d.variadic && len(args) == len(d.params)-1
		switch {
		case text == "(":
			depth++
		case text == ")" && depth > 0:
			depth--
		case text == ")" || text == "," && depth == 0 && !takesRest:
			args[d.params[len(args)]], start = use[start:i], i+1
		}
	}
	return args
}

// substitute applies the arguments, # and ##. Other macros are left to the driver.
func (d macro) substitute(args map[string][]token) []token {
	var out []token
	previous := 0 // where the operand before a ## starts in out
	for i, t := range d.body {
		if t.text == "##" || t.text == "#" {
			continue
		}
		operand := []token{t}
		if slices.Contains(d.params, t.text) {
			operand = slices.Clone(args[t.text])
			if len(operand) > 0 {
				operand[0].lead = ' '
			}
		}
		switch operator := textAt(d.body, i-1); {
		case operator == "#":
			operand = []token{{text: strconv.Quote(strings.TrimSpace(spell(operand))), lead: ' '}}
		case operator != "##":
			previous = len(out)
		case len(out) > previous && len(operand) > 0 && out[len(out)-1].text != ",":
			out[len(out)-1].text += operand[0].text
			operand = operand[1:]
		}
		out = append(out, operand...)
	}
	return out
}
