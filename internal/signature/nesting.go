package signature

import "slices"

// place is where a token stands. A bracket stands outside what it encloses.
type place struct {
	braces, parens int32
	inFunction     bool // part of a function's body, braces included
}

// atTop reports whether the token is at file scope and outside all brackets.
func (p place) atTop() bool { return p == place{} }

// nesting follows brackets through the source.
type nesting struct {
	place
	declaresData bool // the statement so far has a typedef or an initialiser
}

// locate sets each token's place. Every branch of a conditional starts from
// the same place, so branches may each open the same function or struct.
func locate(tokens []token, m macros) {
	type conditional struct {
		start nesting
		dead  bool // in "#if 0", which may hold prose
	}
	var now nesting
	var open []conditional
	aggregates := map[int]bool{} // by the index of the opening brace
	for i := range tokens {
		t := &tokens[i]
		switch name, last := t.directiveName(), len(open)-1; {
		case name == "if" || name == "ifdef" || name == "ifndef":
			open = append(open, conditional{now, name == "if" && len(t.parts) == 2 && t.parts[1].text == "0"})
		case last >= 0 && (name == "else" || name == "elif"):
			now, open[last].dead = open[last].start, false
		case last >= 0 && name == "endif":
			if open[last].dead {
				now = open[last].start
			}
			open = open[:last]
		case isAggregateKeyword(t.text):
			if _, brace, ok := aggregateHead(tokens, i, m); ok {
				aggregates[brace] = true
			}
		}
		t.place = now.step(t.text, aggregates[i])
	}
}

// step moves past a token and returns its place.
func (n *nesting) step(text string, opensAggregate bool) place {
	if text == "{" && n.atTop() && !n.declaresData && !opensAggregate {
		n.inFunction = true
	}
	at := n.place
	switch text {
	case "(", "[":
		n.parens++
	case ")", "]":
		n.parens = max(n.parens-1, 0)
		at = n.place
	case "{":
		n.braces++
	case "}":
		n.braces = max(n.braces-1, 0)
		at = n.place
		n.inFunction = n.inFunction && n.braces > 0
	case "typedef", "=", ";":
		if n.atTop() {
			n.declaresData = text != ";"
		}
	}
	return at
}

func isAggregateKeyword(text string) bool {
	return text == "struct" || text == "union" || text == "enum"
}

// aggregateHead reads from "struct", "union" or "enum" to the brace that opens
// its definition, if there is one. The tag may be a call of a macro.
func aggregateHead(tokens []token, keyword int, m macros) (tag []token, brace int, ok bool) {
	i := m.skipDecorations(tokens, keyword+1)
	if i < len(tokens) && tokens[i].kind == word {
		end := i + 1
		if textAt(tokens, end) == "(" {
			end = skipGroup(tokens, end)
		}
		tag, i = tokens[i:end], m.skipDecorations(tokens, end)
	}
	return tag, i, textAt(tokens, i) == "{"
}

// cutBodies turns function definitions into prototypes, which cost the driver
// next to nothing. Directives in the bodies stay, as they reach beyond them.
func cutBodies(tokens []token, m macros) []token {
	locate(tokens, m)
	var kept []token
	for _, t := range tokens {
		switch {
		case !t.inFunction:
			kept = append(kept, t)
		case t.text == "{" && t.braces == 0:
			kept = append(kept, token{text: ";"})
		case t.kind == directive && !isStatementPragma(t):
			kept = append(kept, t)
		}
	}
	return kept
}

// isStatementPragma picks out the likes of "#pragma unroll", which is an error
// without its loop.
func isStatementPragma(t token) bool {
	return t.directiveName() == "pragma" && !slices.Contains([]string{"pack", "push_macro", "pop_macro"}, textAt(t.parts, 1)) &&
		textAt(t.parts, 2) != "EXTENSION"
}
