package signature

import (
	"strconv"
	"strings"
)

// maxExpansion bounds the tokens that macros may make. Past it they stay as they are.
const maxExpansion = 1 << 24

// expander replaces the source's own macros, in tokens that have no conditionals.
// The driver's macros pass through as words.
type expander struct {
	source  []token
	read    int // how much of source has been read
	pending []replacement
	made    int

	macros  map[string]*macro
	pushed  map[string][]*macro
	counter int
	packs   bool // a pragma changes how structs are laid out
}

// replacement is what remains to be read of a macro's use.
type replacement struct {
	tokens []token
	of     *macro
}

func newExpander(source []token) *expander {
	return &expander{source: source, macros: map[string]*macro{}, pushed: map[string][]*macro{}}
}

// inSource reports whether the next token comes from the source and not from a macro.
func (x *expander) inSource() bool {
	for last := len(x.pending) - 1; last >= 0; last-- {
		r := x.pending[last]
		if len(r.tokens) > 0 {
			return false
		}
		if r.of != nil {
			r.of.active = false
		}
		x.pending = x.pending[:last]
	}
	return true
}

// unexpanded returns the next token, and the macro that it may call.
func (x *expander) unexpanded() (t token, m *macro) {
	if x.inSource() {
		for ; x.read < len(x.source) && x.source[x.read].kind == directive; x.read++ {
			x.applyDirective(x.source[x.read])
		}
		if x.read < len(x.source) {
			t = x.source[x.read]
			x.read++
		}
	} else {
		r := &x.pending[len(x.pending)-1]
		if t = r.tokens[0]; t.kind != end {
			r.tokens = r.tokens[1:]
		}
	}
	if t.kind == word && !t.noExpand {
		if m = x.macros[t.text]; m != nil && m.active {
			t.noExpand, m = true, nil
		}
	}
	return t, m
}

func (x *expander) next() token {
	for {
		t, m := x.unexpanded()
		switch {
		case m == nil && t.text == "__COUNTER__":
			x.counter++
			return token{text: strconv.Itoa(x.counter - 1), kind: symbol}
		case m == nil || x.exhausted():
			return t
		}
		c := call{macro: m, expand: x.expandArgument}
		if m.functionLike {
			if after, _ := x.unexpanded(); after.text != "(" {
				if after.kind != end {
					x.pending = append(x.pending, replacement{tokens: []token{after}})
				}
				return t
			}
			c.written, c.expanded = x.arguments(m), make([][]token, len(m.params))
		}
		tokens := c.substitute(m.body)
		if len(tokens) == 1 && !m.functionLike {
			tokens[0].from = m
			if t.from != nil {
				tokens[0].from = t.from
			}
		}
		x.made += len(tokens) + 1
		m.active, x.pending = true, append(x.pending, replacement{tokens, m})
	}
}

func (x *expander) exhausted() bool { return x.made > maxExpansion }

// arguments reads from after a call's opening parenthesis.
func (x *expander) arguments(m *macro) [][]token {
	args := make([][]token, max(len(m.params), 1))
	for i, depth := 0, 0; ; {
		t, _ := x.unexpanded()
		switch {
		case t.kind == end, t.text == ")" && depth == 0:
			return args
		case t.text == "," && depth == 0 && i < len(args)-1:
			i++
			continue
		case t.text == "(":
			depth++
		case t.text == ")":
			depth--
		}
		args[i] = append(args[i], t)
	}
}

// expandArgument ends the argument with a token that cannot be read past.
func (x *expander) expandArgument(argument []token) []token {
	depth := len(x.pending)
	x.pending = append(x.pending, replacement{tokens: []token{{}}}, replacement{tokens: argument})
	out := make([]token, 0, len(argument))
	for t := x.next(); t.kind != end; t = x.next() {
		out = append(out, t)
	}
	x.pending = x.pending[:depth]
	return out
}

func (x *expander) applyDirective(t token) {
	operands := t.operands()
	if len(operands) == 0 {
		return
	}
	switch t.directiveName() {
	case "define":
		x.macros[operands[0].text] = parseMacro(operands)
	case "undef":
		delete(x.macros, operands[0].text)
	case "pragma":
		x.applyPragma(operands)
	}
}

func (x *expander) applyPragma(operands []token) {
	name := strings.Trim(textAt(operands, 2), `"`)
	switch pragma, pushed := textAt(operands, 0), x.pushed[name]; {
	case pragma == "push_macro":
		x.pushed[name] = append(pushed, x.macros[name])
	case pragma == "pop_macro" && len(pushed) > 0:
		x.macros[name], x.pushed[name] = pushed[len(pushed)-1], pushed[:len(pushed)-1]
	case isLayoutPragma(pragma):
		x.packs = true
	}
}
