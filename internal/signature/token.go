package signature

import "strings"

type tokenKind uint8

const (
	symbol    tokenKind = iota // punctuation, a number or a quoted literal
	word                       // an identifier or keyword
	directive                  // a whole preprocessor line
	verbatim                   // text that is passed on without being understood
)

type token struct {
	text  string
	parts []token // of a directive, after the #
	kind  tokenKind
	lead  byte // the space or newline before the token, or 0
	place
}

// directiveName returns "define", "if" and so on, or "" for other tokens.
func (t token) directiveName() string {
	if len(t.parts) == 0 {
		return ""
	}
	return t.parts[0].text
}

// lex splits code into tokens and drops its comments. It accepts anything, as
// a branch that the driver skips need not be C.
func lex(code string) []token {
	s := scanner{rest: strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace("\n" + code)}
	tokens := make([]token, 0, len(code)/6)
	for t, ok := s.next(); ok; {
		if t.text != "#" || t.lead != '\n' {
			tokens = append(tokens, t)
			t, ok = s.next()
			continue
		}
		var parts []token
		for t, ok = s.next(); ok && t.lead != '\n'; t, ok = s.next() {
			parts = append(parts, t)
		}
		tokens = append(tokens, token{text: "#" + spell(parts), parts: parts, kind: directive})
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

func (t token) writeTo(b *strings.Builder) {
	if t.kind == directive {
		b.WriteString("\n" + t.text + "\n")
		return
	}
	if t.lead != 0 {
		b.WriteByte(t.lead)
	}
	b.WriteString(t.text)
}

// skipGroup returns the index after the bracket that closes the one at open.
func skipGroup(tokens []token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		switch tokens[i].text {
		case "(", "[":
			depth++
		case ")", "]":
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(tokens)
}

// textAt is "" outside the tokens.
func textAt(tokens []token, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].text
}

type scanner struct{ rest string }

func (s *scanner) next() (token, bool) {
	t := token{lead: s.skipSpace()}
	if s.rest == "" {
		return t, false
	}
	end := 1
	switch c := s.rest[0]; {
	case isWordByte(c):
		for end < len(s.rest) && isWordByte(s.rest[end]) {
			end++
		}
		if c < '0' || c > '9' {
			t.kind = word
		}
	case c == '"' || c == '\'':
		end = quotedLength(s.rest)
	case strings.HasPrefix(s.rest, "##"):
		end = 2
	}
	t.text, s.rest = s.rest[:end], s.rest[end:]
	return t, true
}

func (s *scanner) skipSpace() (lead byte) {
	for s.rest != "" {
		switch c := s.rest[0]; {
		case c == '\n':
			lead, s.rest = '\n', s.rest[1:]
		case c <= ' ':
			s.rest = s.rest[1:]
		case strings.HasPrefix(s.rest, "//"):
			_, s.rest, _ = strings.Cut(s.rest, "\n")
			lead = '\n'
		case strings.HasPrefix(s.rest, "/*"):
			_, s.rest, _ = strings.Cut(s.rest[2:], "*/")
		default:
			return lead
		}
		if lead == 0 {
			lead = ' '
		}
	}
	return lead
}

// quotedLength measures the literal that starts s. One left open ends with its line.
func quotedLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '\n':
			return i
		case s[0]:
			return i + 1
		}
	}
	return len(s)
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c >= 0x80
}
