package source

import "strings"

// token is a preprocessing token of a directive.
type token struct {
	text   string
	spaced bool      // a blank comes before it
	from   *ancestry // the macros that produced it, which it cannot invoke again
}

func (t token) isIdentifier() bool {
	return t.text != "" && isIdentifierByte(t.text[0]) && !isDigit(t.text[0])
}

// tokenize splits what lexer.directiveText returns.
func tokenize(s string) []token {
	var tokens []token
	for spaced := false; s != ""; {
		if isBlank(s[0]) {
			s, spaced = s[1:], true
			continue
		}
		n := tokenLength(s)
		tokens = append(tokens, token{text: s[:n], spaced: spaced})
		s, spaced = s[n:], false
	}
	return tokens
}

func tokenLength(s string) int {
	n := 1
	switch c := s[0]; {
	case isDigit(c):
		for n < len(s) && (isIdentifierByte(s[n]) || s[n] == '.') {
			n++
		}
	case isIdentifierByte(c):
		n = max(identifierLength(s), 1) // a Unicode space in an option is no name
	case c == '"' || c == '\'':
		for ; n < len(s) && s[n] != c; n++ {
			if s[n] == '\\' {
				n++
			}
		}
		n = min(n+1, len(s))
	case len(s) > 1:
		switch s[:2] {
		case "##", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>":
			n = 2
		}
	}
	return n
}

// spell is the inverse of tokenize.
func spell(tokens []token) string {
	var s strings.Builder
	for i, t := range tokens {
		if t.spaced && i > 0 {
			s.WriteByte(' ')
		}
		s.WriteString(t.text)
	}
	return s.String()
}

// closingParenthesis returns the index of the match for tokens[0], or -1.
func closingParenthesis(tokens []token) int {
	depth := 0
	for i, t := range tokens {
		switch t.text {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth <= 0 {
			if i == 0 {
				break
			}
			return i
		}
	}
	return -1
}

// parseHeaderName reads "name" or <name>. Compilers ignore what follows it.
func parseHeaderName(s string) (h headerName, ok bool) {
	if rest, angled := strings.CutPrefix(s, "<"); angled {
		h.name, _, ok = strings.Cut(rest, ">")
		h.angled = true
	} else if rest, quoted := strings.CutPrefix(s, `"`); quoted {
		h.name, _, ok = strings.Cut(rest, `"`)
	}
	return h, ok && h.name != ""
}
