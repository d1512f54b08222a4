package source

import (
	"strings"

	"github.com/clkit/clkit/internal/clc"
)

// token is a preprocessing token of a directive.
type token struct {
	text   string
	spaced bool     // a blank comes before it
	hidden *hideSet // the macros that produced it, which it cannot invoke again
}

func (t token) isIdentifier() bool {
	return t.text != "" && clc.IsIdentifierByte(t.text[0]) && !clc.IsDigit(t.text[0])
}

// tokenize splits the operand of a directive, or the value of an option.
func tokenize(s string) []token {
	var tokens []token
	for t := range clc.KeyTokens(s) {
		tokens = append(tokens, token{text: t.Text, spaced: t.Spaced})
	}
	return tokens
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
