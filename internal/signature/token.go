package signature

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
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
	text    string
	from    *macro // the macro that is another name for this token alone, if any
	kind    tokenKind
	lead    byte // the space or newline before the token, or 0
	painted bool // it was met inside its own macro, and is never expanded
}

// directiveName returns "define", "if" and so on, or "" for other tokens.
func (t token) directiveName() string {
	if t.kind != directive {
		return ""
	}
	s := scanner{t.text}
	return s.next().text
}

// operands returns the tokens of a directive that follow its name.
func (t token) operands() []token {
	var tokens []token
	s := scanner{t.text}
	s.next()
	for t := s.next(); t.kind != end; t = s.next() {
		tokens = append(tokens, t)
	}
	return tokens
}

var (
	trigraphs    = strings.NewReplacer("??=", "#", "??/", `\`, "??'", "^", "??(", "[", "??)", "]", "??!", "|", "??<", "{", "??>", "}", "??-", "~")
	digraphs     = map[string]string{"<:": "[", ":>": "]", "<%": "{", "%>": "}", "%:": "#", "%:%:": "##"}
	continuation = regexp.MustCompile(`\\[ \t\f\v]*(\r\n|\n|\r)`)
)

// lex splits code into tokens and drops its comments. It accepts anything, as
// a branch that the driver skips need not be C.
func lex(code string) []token {
	if strings.Contains(code, "??") {
		code = trigraphs.Replace(code)
	}
	s := scanner{continuation.ReplaceAllLiteralString("\n"+code, "")}
	tokens := make([]token, 0, len(code)/3)
	for t := s.next(); t.kind != end; t = s.next() {
		if t.text == "#" && t.lead == '\n' {
			t = token{text: s.directiveText(), kind: directive}
		}
		tokens = append(tokens, t)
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

type scanner struct{ rest string }

// directiveText reads to the end of the line.
func (s *scanner) directiveText() string {
	var b strings.Builder
	for {
		before := *s
		t := s.next()
		switch {
		case t.kind == end || t.lead == '\n':
			*s = before
			return b.String()
		case b.Len() == 0 && t.text == "warning":
			// The message is plain text, in which nothing opens a comment.
			return t.text + s.take(lineLength(s.rest))
		case b.Len() > 0 && t.lead != 0:
			b.WriteByte(' ')
		}
		b.WriteString(t.text)
	}
}

func (s *scanner) take(n int) (text string) {
	text, s.rest = s.rest[:n], s.rest[n:]
	return text
}

func (s *scanner) next() token {
	t := token{lead: s.skipSpace(), kind: symbol}
	if s.rest == "" {
		return token{}
	}
	switch c := s.rest[0]; {
	case isDigit(c) || c == '.' && len(s.rest) > 1 && isDigit(s.rest[1]):
		t.text = s.take(numberLength(s.rest))
	case c == '"' || c == '\'':
		t.text = s.take(quotedLength(s.rest))
	case wordLength(s.rest[:min(len(s.rest), utf8.UTFMax)]) > 0:
		t.text, t.kind = s.take(wordLength(s.rest)), word
		if strings.Contains(t.text, `\`) { // drivers report caf\u00e9 as café; ASCII cannot be written so
			if plain, err := strconv.Unquote(`"` + t.text + `"`); err == nil && utf8.RuneCountInString(plain) < len(plain) {
				t.text = plain
			}
		}
	default:
		if t.text = s.take(punctuatorLength(s.rest)); len(t.text) > 1 && digraphs[t.text] != "" {
			t.text = digraphs[t.text]
		}
	}
	return t
}

func (s *scanner) skipSpace() (lead byte) {
	for s.rest != "" {
		switch r, size := utf8.DecodeRuneInString(s.rest); {
		case r == '\n' || r == '\r':
			lead, s.rest = '\n', s.rest[1:]
		case isBlank(r):
			s.take(size)
		case strings.HasPrefix(s.rest, "//"):
			s.take(lineLength(s.rest))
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

func lineLength(s string) int {
	if n := strings.IndexAny(s, "\r\n"); n >= 0 {
		return n
	}
	return len(s)
}

// quotedLength measures the literal that starts s. One left open ends with its line.
func quotedLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			if i+1 < len(s) && s[i+1] != '\n' && s[i+1] != '\r' {
				i++
			}
		case '\n', '\r':
			return i
		case s[0]:
			return i + 1
		}
	}
	return len(s)
}

func wordLength(s string) int {
	for i, r := range s {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', r == '_', r == '$':
		case r >= utf8.RuneSelf && !isBlank(r):
		case strings.HasPrefix(s[i:], `\u`), strings.HasPrefix(s[i:], `\U`):
		default:
			return i
		}
	}
	return len(s)
}

func numberLength(s string) int {
	n := wordLength(s)
	for n < len(s) && (s[n] == '.' || (s[n] == '+' || s[n] == '-') && strings.Contains("eEpP", s[n-1:n])) {
		n += 1 + wordLength(s[n+1:])
	}
	return n
}

func punctuatorLength(s string) int {
	for n := min(len(s), 4); n > 1; n-- {
		switch s[:n] {
		case "%:%:", "...", "<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "##",
			"*=", "/=", "%=", "+=", "-=", "&=", "^=", "|=", "::", "<:", ":>", "<%", "%>", "%:":
			return n
		}
	}
	return 1
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isBlank includes the Unicode spaces that Clang takes.
func isBlank(r rune) bool { return r <= ' ' || unicode.IsSpace(r) || r == '\u180e' }
