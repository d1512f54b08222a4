package source

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// lexer reads text as the first phases of C do: with trigraphs replaced and
// continued lines joined. The text ends in a newline.
type lexer struct {
	text        string
	pos         int
	openComment bool // the text ended inside a comment
	commentAt   int  // where the latest block comment began
}

// at returns the character at offset i and the offset after it. The end of the
// text reads as a newline.
func (l *lexer) at(i int) (c byte, next int) {
	for i < len(l.text) {
		c, next = l.text[i], i+1
		if c == '?' && i+2 < len(l.text) && l.text[i+1] == '?' {
			if k := strings.IndexByte(`=/'()!<>-`, l.text[i+2]); k >= 0 {
				c, next = `#\^[]|{}~`[k], i+3
			}
		}
		if c != '\\' {
			return c, next
		}
		end := next
		for end < len(l.text) && isBlank(l.text[end]) {
			end++
		}
		if end == len(l.text) || l.text[end] != '\n' {
			return c, next
		}
		i = end + 1
	}
	return '\n', len(l.text)
}

// accept consumes s if it comes next.
func (l *lexer) accept(s string) bool {
	i := l.pos
	for k := range len(s) {
		var c byte
		if c, i = l.at(i); c != s[k] {
			return false
		}
	}
	l.pos = i
	return true
}

// skipSpace consumes blanks and comments, up to the end of the line.
func (l *lexer) skipSpace() {
	for {
		for l.pos < len(l.text) && l.text[l.pos] == ' ' {
			l.pos++
		}
		switch c, next := l.at(l.pos); {
		case isBlank(c):
			l.pos = next
		case c == '/' && l.skipComment():
		case c >= utf8.RuneSelf && unicodeSpaceLength(l.text[next-1:]) > 0:
			l.pos = next - 1 + unicodeSpaceLength(l.text[next-1:])
		default:
			return
		}
	}
}

// skipComment consumes a comment if one comes next.
func (l *lexer) skipComment() bool {
	start := l.pos
	if l.accept("//") {
		for {
			n := strings.IndexByte(l.text[l.pos:], '\n')
			if n < 0 {
				return true
			}
			line := strings.TrimRight(l.text[l.pos:l.pos+n], " \t\v\f")
			l.pos += n
			if !strings.HasSuffix(line, `\`) && !strings.HasSuffix(line, "??/") {
				return true
			}
			l.pos++
		}
	}
	if !l.accept("/*") {
		return false
	}
	l.commentAt = start
	for {
		n := strings.IndexByte(l.text[l.pos:], '*')
		if n < 0 {
			l.pos, l.openComment = len(l.text), true
			return true
		}
		if l.pos += n + 1; l.accept("/") {
			return true
		}
	}
}

// quoted consumes a literal up to the closing character, or else the line's end.
func (l *lexer) quoted(closing byte) string {
	c, next := l.at(l.pos)
	literal := []byte{c}
	escaped := false
	for l.pos = next; ; l.pos = next {
		if c, next = l.at(l.pos); c == '\n' {
			return string(literal)
		}
		if literal = append(literal, c); c == closing && !escaped {
			l.pos = next
			return string(literal)
		}
		escaped = c == '\\' && !escaped
	}
}

func (l *lexer) identifier() string {
	start := l.pos
	l.pos += identifierLength(l.text[start:])
	name := l.text[start:l.pos]
	var continued []byte
	for c, next := l.at(l.pos); isIdentifierByte(c) && unicodeSpaceLength(l.text[next-1:]) == 0; c, next = l.at(l.pos) {
		continued, l.pos = append(continued, c), next
	}
	return name + string(continued)
}

// skipLine consumes the rest of the line with its newline, whatever it holds.
func (l *lexer) skipLine() {
	for c := byte(0); c != '\n'; {
		c, l.pos = l.at(l.pos)
	}
}

// directiveText consumes the rest of the line with its newline, and returns it
// with each run of blanks and comments as one space.
func (l *lexer) directiveText() string {
	var line strings.Builder
	for {
		start := l.pos
		l.skipSpace()
		c, next := l.at(l.pos)
		if c == '\n' {
			l.pos = next
			return line.String()
		}
		if l.pos > start && line.Len() > 0 {
			line.WriteByte(' ')
		}
		if c == '"' || c == '\'' {
			line.WriteString(l.quoted(c))
		} else {
			line.WriteByte(c)
			l.pos = next
		}
	}
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\v' || c == '\f' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isIdentifierByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= utf8.RuneSelf
}

func identifierLength(s string) int {
	n := 0
	for n < len(s) && isIdentifierByte(s[n]) && (s[n] < utf8.RuneSelf || unicodeSpaceLength(s[n:]) == 0) {
		n++
	}
	return n
}

func endsInIdentifier(s string) bool {
	_, size := utf8.DecodeLastRuneInString(s)
	return identifierLength(s[len(s)-size:]) > 0
}

// unicodeSpaceLength returns the size of the space beyond ASCII that starts s, or 0. Clang takes those for blanks.
func unicodeSpaceLength(s string) int {
	if r, size := utf8.DecodeRuneInString(s); size > 1 && (unicode.IsSpace(r) || r == '\u180e') {
		return size
	}
	return 0
}
