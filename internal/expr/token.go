package expr

import "regexp"

// A token is a word, number, character literal or punctuator, at an offset in the text.
type token struct {
	text   string
	offset int
}

var tokenPattern = regexp.MustCompile(`[A-Za-z_]\w*|\.?\d([eEpP][-+]|[\w.])*|'(\\.|[^'\\])*'|` +
	`<<=?|>>=?|\+\+|--|->|&&|\|\||[-+*/%&|^<>=!]=|\S`)

// tokenize splits text that has no comments, strings or directives.
func tokenize(text string) []token {
	var tokens []token
	for _, span := range tokenPattern.FindAllStringIndex(text, -1) {
		tokens = append(tokens, token{text[span[0]:span[1]], span[0]})
	}
	return tokens
}

func (t token) end() int { return t.offset + len(t.text) }

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
