package source

import (
	"slices"
	"strings"
)

// macroExpansion expands the operand of an include, given each macro's definition.
type macroExpansion struct {
	choices   []choice
	undecided string // a macro with no choice yet; it stops the expansion
	failed    bool   // the expansion is malformed, too large or not supported
	work      int
}

// hideSet lists the macros that a token came out of, innermost first.
type hideSet struct {
	name   string
	parent *hideSet
}

func (a *hideSet) has(name string) bool {
	for ; a != nil; a = a.parent {
		if a.name == name {
			return true
		}
	}
	return false
}

func (x *macroExpansion) expand(input []token) []token {
	var result []token
	for len(input) > 0 && !x.failed {
		t := input[0]
		input = input[1:]
		definition := x.definitionOf(t)
		if definition == nil {
			result = append(result, t)
			continue
		}
		rest := definition.operand[len(t.text):]
		body := tokenize(rest)
		var arguments map[string][]token
		if strings.HasPrefix(rest, "(") {
			if len(input) == 0 || input[0].text != "(" {
				result = append(result, t)
				continue
			}
			bodyAt, callEnd := closingParenthesis(body), closingParenthesis(input)
			if bodyAt < 0 || callEnd < 0 {
				x.failed = true
				break
			}
			arguments = x.bind(body[1:bodyAt], input[1:callEnd])
			body, input = body[bodyAt+1:], input[callEnd+1:]
		}
		replacement := x.substitute(body, arguments)
		for i := range replacement {
			hidden := t.hidden
			if r := replacement[i]; r.hidden.has(r.text) {
				hidden = &hideSet{r.text, hidden}
			}
			replacement[i].hidden = &hideSet{t.text, hidden}
		}
		if len(replacement) > 0 {
			replacement[0].spaced = t.spaced
		}
		input = append(replacement, input...)
	}
	return result
}

func (x *macroExpansion) count(tokens int) {
	x.work += tokens
	x.failed = x.failed || x.work > maxMacroTokens
}

func (x *macroExpansion) definitionOf(t token) *mark {
	if x.count(1); !t.isIdentifier() || t.hidden.has(t.text) {
		return nil
	}
	i := slices.IndexFunc(x.choices, func(c choice) bool { return c.name == t.text })
	if i < 0 {
		x.undecided, x.failed = t.text, true
		return nil
	}
	return x.choices[i].definition
}

// bind pairs parameters with arguments. Variadic macros are not supported.
func (x *macroExpansion) bind(parameters, arguments []token) map[string][]token {
	x.count(len(arguments))
	names, values := splitAtCommas(parameters), splitAtCommas(arguments)
	bound := map[string][]token{}
	if len(parameters) == 0 && len(arguments) == 0 {
		return bound
	}
	for i, name := range names {
		if len(names) != len(values) || len(name) != 1 {
			x.failed = true
			break
		}
		bound[name[0].text] = values[i]
	}
	return bound
}

func splitAtCommas(tokens []token) [][]token {
	var parts [][]token
	start, depth := 0, 0
	for i, t := range tokens {
		switch {
		case t.text == "(":
			depth++
		case t.text == ")":
			depth--
		case t.text == "," && depth == 0:
			parts, start = append(parts, tokens[start:i]), i+1
		}
	}
	return append(parts, tokens[start:])
}

// substitute puts arguments into a macro's body, and applies # and ##.
func (x *macroExpansion) substitute(body []token, arguments map[string][]token) []token {
	var result []token
	pasting := false
	for i := 0; i < len(body) && !x.failed; i++ {
		t, next := body[i], ""
		if i+1 < len(body) {
			next = body[i+1].text
		}
		piece, isParameter := arguments[t.text]
		switch {
		case t.text == "##":
			pasting = true
			continue
		case t.text == "#" && arguments != nil:
			text := spell(arguments[next])
			x.count(len(text))
			x.failed = x.failed || strings.ContainsAny(text, `"\`)
			piece = []token{{text: `"` + text + `"`}}
			i++
		case !isParameter:
			piece = []token{t}
		case !pasting && next != "##":
			piece = x.expand(piece)
		}
		// Compilers differ on the blanks that an empty argument leaves.
		if x.count(len(piece)); len(piece) == 0 || pasting && len(result) == 0 {
			x.failed = true
			break
		}
		if pasting {
			last := &result[len(result)-1]
			last.text += piece[0].text
			x.count(len(last.text))
			result = append(result, piece[1:]...)
		} else {
			result = append(result, piece...)
			result[len(result)-len(piece)].spaced = t.spaced
		}
		pasting = false
	}
	return result
}
