package signature

import "slices"

// macro is one #define. Whether it is in force is for the driver to say.
type macro struct {
	line     string // the directive's text, which identifies the definition
	callable bool
	params   []string
	variadic bool // the last of params takes the remaining arguments
	body     []token
}

// macros lists the distinct definitions of each name.
type macros map[string][]macro

func findMacros(tokens []token) macros {
	m := macros{}
	for _, t := range tokens {
		if name := definedName(t); name != "" && m.index(name, t.text) < 0 {
			m[name] = append(m[name], parseMacro(t))
		}
	}
	return m
}

// definedName is "" unless t is a #define.
func definedName(t token) string {
	if t.directiveName() != "define" {
		return ""
	}
	return textAt(t.parts, 1)
}

func (m macros) index(name, line string) int {
	return slices.IndexFunc(m[name], func(d macro) bool { return d.line == line })
}

func parseMacro(t token) macro {
	d := macro{line: t.text, body: t.parts[2:]}
	if textAt(d.body, 0) != "(" || d.body[0].lead != 0 {
		return d
	}
	end := skipGroup(d.body, 0)
	for i, p := range d.body[:end] {
		switch {
		case p.kind == word:
			d.params = append(d.params, p.text)
		case p.text == "." && !d.variadic:
			d.variadic = true
			if d.body[i-1].kind != word {
				d.params = append(d.params, "__VA_ARGS__")
			}
		}
	}
	d.callable, d.body = true, d.body[end:]
	return d
}

// mentions reports whether some expansion of name can hold one of the texts.
func (m macros) mentions(name string, texts ...string) bool {
	if m[name] == nil {
		return false
	}
	seen := map[string]bool{name: true}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		for _, d := range m[queue[0]] {
			for _, t := range d.body {
				if slices.Contains(texts, t.text) {
					return true
				}
				if m[t.text] != nil && !seen[t.text] {
					seen[t.text] = true
					queue = append(queue, t.text)
				}
			}
		}
	}
	return false
}

// declares reports whether name is a macro that may hide a struct or a field.
func (m macros) declares(name string) bool { return m.mentions(name, "struct", ";") }

func isAttributeKeyword(text string) bool {
	return text == "__attribute__" || text == "__attribute" || text == "_Alignas"
}

// skipDecorations returns the first index from i that is not a directive, an
// attribute or a macro for one.
func (m macros) skipDecorations(tokens []token, i int) int {
	for i < len(tokens) {
		if tokens[i].kind == directive {
			i++
			continue
		}
		next := m.skipAttribute(tokens, i, 0)
		if next == i {
			break
		}
		i = next
	}
	return i
}

// maxMacroDepth ends the descent through macros that name each other.
const maxMacroDepth = 8

// skipAttribute steps over an attribute at i, or a macro that is nothing but
// attributes by every one of its definitions.
func (m macros) skipAttribute(tokens []token, i, depth int) int {
	name := tokens[i].text
	if !isAttributeKeyword(name) && (m[name] == nil || depth == maxMacroDepth) {
		return i
	}
	for _, d := range m[name] {
		for at := 0; at < len(d.body); {
			next := m.skipAttribute(d.body, at, depth+1)
			if next == at {
				return i
			}
			at = next
		}
	}
	if textAt(tokens, i+1) == "(" {
		return skipGroup(tokens, i+1)
	}
	return i + 1
}
