package signature

import (
	"strings"

	"github.com/clkit/clkit/internal/clc"
)

type tokenKind uint8

const (
	end       tokenKind = iota // of the input
	symbol                     // punctuation, a number or a quoted literal
	word                       // an identifier or keyword
	directive                  // a whole preprocessor line, without its #
	attribute                  // a whole __attribute__((…))
)

type token struct {
	text     string
	from     *macro // the macro that expanded to just this token, if any
	kind     tokenKind
	spaced   bool // a blank or a line end comes before it
	noExpand bool // it was met inside its own macro, and is never expanded
}

// directiveName returns "define", "if" and so on, or "" for other tokens.
func (t token) directiveName() string {
	if t.kind == directive {
		for name := range clc.Tokens(t.text) {
			return name.Text
		}
	}
	return ""
}

// operands returns the tokens of a directive that follow its name.
func (t token) operands() []token {
	tokens := appendTokens(nil, t.text)
	return tokens[min(1, len(tokens)):]
}

// lex splits code into tokens, with one token for a whole directive.
func lex(code string) []token {
	tokens := make([]token, 0, len(code)/3)
	for r := (clc.Reader{Text: string(clc.Normalise([]byte(code)))}); r.Pos < len(r.Text); {
		r.SkipSpace()
		if ahead := r; !ahead.AcceptHash() || ahead.AcceptHash() { // ## starts no directive
			tokens = appendTokens(tokens, r.Line())
			continue
		}
		r.AcceptHash()
		r.SkipSpace()
		readLine := r.Line
		if ahead := r; ahead.Identifier() == "warning" {
			readLine = r.RawLine
		}
		tokens = append(tokens, token{text: readLine(), kind: directive})
	}
	return tokens
}

// appendTokens splits a line that has no comments. Its first token counts as spaced.
func appendTokens(tokens []token, line string) []token {
	for t := range clc.Tokens(line) {
		kind := symbol
		if t.Word {
			kind = word
		}
		tokens = append(tokens, token{text: t.Canonical(), kind: kind, spaced: t.Spaced || t.Offset == 0})
	}
	return tokens
}

// spell turns tokens back into source text.
func spell(tokens []token) string {
	var b strings.Builder
	for _, t := range tokens {
		t.writeTo(&b)
	}
	return b.String()
}

// writeTo puts a space after each token, so that no two run together, and drops
// a stray #, so that only what was read as a directive is written as one.
func (t token) writeTo(b *strings.Builder) {
	switch {
	case t.kind == directive:
		b.WriteString("\n#" + t.text + "\n")
	case t.text != "#":
		b.WriteString(t.text)
		b.WriteByte(' ')
	}
}

// textAt is "" outside the tokens.
func textAt(tokens []token, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].text
}

// nesting is 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func (t token) nesting() int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}
