package clc

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Token is a preprocessing token: a word, a number, a quoted literal, a
// punctuator or any other single byte.
type Token struct {
	Text   string // as written
	Offset int    // in the text that was split
	Spaced bool   // a blank comes before it
	Word   bool   // it is an identifier or a keyword
}

// End returns the offset after the token.
func (t Token) End() int { return t.Offset + len(t.Text) }

var digraphs = map[string]string{"<:": "[", ":>": "]", "<%": "{", "%>": "}", "%:": "#", "%:%:": "##"}

// Canonical returns the spelling that drivers report: [ for <:, and café for caf\u00e9.
func (t Token) Canonical() string {
	if t.Word && strings.Contains(t.Text, `\`) {
		// C does not allow ASCII to be written so.
		if plain, err := strconv.Unquote(`"` + t.Text + `"`); err == nil && utf8.RuneCountInString(plain) < len(plain) {
			return plain
		}
	} else if !t.Word && len(t.Text) > 1 && digraphs[t.Text] != "" {
		return digraphs[t.Text]
	}
	return t.Text
}

// Tokens splits text that has no comments, trigraphs or continued lines, such as
// the result of [Reader.Line]. Line ends and other control characters are blanks.
func Tokens(text string) iter.Seq[Token] { return split(text, true) }

// KeyTokens is [Tokens] with the simpler rules that cache keys depend on. It
// splits ".5", "1e+5" and `caf\u00e9`, and every punctuator but ## and the logical,
// comparison and shift operators. Only what [IsBlank] takes is a blank.
func KeyTokens(text string) iter.Seq[Token] { return split(text, false) }

// split follows all of C's rules if full is set, and else those of KeyTokens.
func split(text string, full bool) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for i, end := 0, 0; i < len(text); {
			if IsBlank(text[i]) || full && text[i] < ' ' {
				i++
				continue
			}
			n, word := tokenLength(text[i:], full)
			if !yield(Token{text[i : i+n], i, i > end, word}) {
				return
			}
			i, end = i+n, i+n
		}
	}
}

// tokenLength measures the token that starts s.
func tokenLength(s string, full bool) (n int, word bool) {
	// characterName reports a universal character name, such as \u00e9, at offset i.
	characterName := func(i int) bool { return full && i+1 < len(s) && s[i] == '\\' && s[i+1]|0x20 == 'u' }
	switch c := s[0]; {
	case IsDigit(c) || full && c == '.' && len(s) > 1 && IsDigit(s[1]):
		for n = 1; n < len(s); n++ {
			signOfExponent := full && (s[n] == '+' || s[n] == '-') && (s[n-1]|0x20 == 'e' || s[n-1]|0x20 == 'p')
			if !IsIdentifierByte(s[n]) && s[n] != '.' && !signOfExponent && !characterName(n) {
				break
			}
		}
		return n, false
	case IsIdentifierByte(c) || characterName(0):
		for n = IdentifierLength(s); characterName(n); {
			n += 1 + IdentifierLength(s[n+1:])
		}
		return max(n, 1), true // n is 0 at a Unicode space, which only a Reader skips
	case c == '"' || c == '\'':
		for n = 1; n < len(s) && s[n] != c; n++ {
			if s[n] == '\\' {
				n++
			}
		}
		return min(n+1, len(s)), false
	}
	for n = min(len(s), 4); n > 1; n-- {
		switch s[:n] {
		case "##", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>":
			return n, false
		case "...", "<<=", ">>=", "->", "++", "--", "*=", "/=", "%=", "+=", "-=", "&=", "^=", "|=", "::",
			"<:", ":>", "<%", "%>", "%:", "%:%:":
			if full {
				return n, false
			}
		}
	}
	return 1, false
}
