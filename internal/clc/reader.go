package clc

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Reader reads a normalised text with trigraphs replaced and continued lines
// joined. To look ahead, read from a copy.
type Reader struct {
	Text        string
	Pos         int  // the offset of what comes next; callers may move it
	OpenComment bool // the text ended inside a comment
	CommentAt   int  // where the latest block comment began
}

// At returns the character at offset i and the offset after it. The end of the
// text reads as a newline.
func (r *Reader) At(i int) (c byte, next int) {
	for i < len(r.Text) {
		c, next = r.Text[i], i+1
		if c == '?' && i+2 < len(r.Text) && r.Text[i+1] == '?' {
			if k := strings.IndexByte(`=/'()!<>-`, r.Text[i+2]); k >= 0 {
				c, next = `#\^[]|{}~`[k], i+3
			}
		}
		if c != '\\' {
			return c, next
		}
		end := next
		for end < len(r.Text) && IsBlank(r.Text[end]) {
			end++
		}
		if end == len(r.Text) || r.Text[end] != '\n' {
			return c, next
		}
		i = end + 1
	}
	return '\n', len(r.Text)
}

// Accept consumes s if it comes next.
func (r *Reader) Accept(s string) bool {
	i := r.Pos
	for k := range len(s) {
		var c byte
		if c, i = r.At(i); c != s[k] {
			return false
		}
	}
	r.Pos = i
	return true
}

// AcceptHash consumes a #, in any spelling, if it comes next.
func (r *Reader) AcceptHash() bool {
	c, _ := r.At(r.Pos)
	return c == '#' && r.Accept("#") || c == '%' && r.Accept("%:")
}

// SkipSpace consumes blanks and comments, up to the end of the line.
func (r *Reader) SkipSpace() {
	for {
		for r.Pos < len(r.Text) && r.Text[r.Pos] == ' ' {
			r.Pos++
		}
		switch c, next := r.At(r.Pos); {
		case IsBlank(c):
			r.Pos = next
		case c == '/' && r.SkipComment():
		case c >= utf8.RuneSelf && unicodeSpaceLength(r.Text[next-1:]) > 0:
			r.Pos = next - 1 + unicodeSpaceLength(r.Text[next-1:])
		default:
			return
		}
	}
}

// SkipComment consumes a comment if one comes next.
func (r *Reader) SkipComment() bool {
	start := r.Pos
	if r.Accept("//") {
		for {
			n := strings.IndexByte(r.Text[r.Pos:], '\n')
			if n < 0 {
				return true
			}
			line := strings.TrimRight(r.Text[r.Pos:r.Pos+n], " \t\v\f")
			r.Pos += n
			if !strings.HasSuffix(line, `\`) && !strings.HasSuffix(line, "??/") {
				return true
			}
			r.Pos++
		}
	}
	if !r.Accept("/*") {
		return false
	}
	r.CommentAt = start
	for {
		n := strings.IndexByte(r.Text[r.Pos:], '*')
		if n < 0 {
			r.Pos, r.OpenComment = len(r.Text), true
			return true
		}
		if r.Pos += n + 1; r.Accept("/") {
			return true
		}
	}
}

// Quoted consumes the literal that comes next, up to the closing character or else
// the line's end, and returns it with its quotes.
func (r *Reader) Quoted(closing byte) string {
	c, next := r.At(r.Pos)
	literal := []byte{c}
	escaped := false
	for r.Pos = next; ; r.Pos = next {
		if c, next = r.At(r.Pos); c == '\n' {
			return string(literal)
		}
		if literal = append(literal, c); c == closing && !escaped {
			r.Pos = next
			return string(literal)
		}
		escaped = c == '\\' && !escaped
	}
}

// Identifier consumes letters, digits and the like, and returns them.
func (r *Reader) Identifier() string {
	start := r.Pos
	r.Pos += IdentifierLength(r.Text[start:])
	name := r.Text[start:r.Pos]
	var continued []byte
	for c, next := r.At(r.Pos); IsIdentifierByte(c) && unicodeSpaceLength(r.Text[next-1:]) == 0; c, next = r.At(r.Pos) {
		continued, r.Pos = append(continued, c), next
	}
	return name + string(continued)
}

// RawLine consumes the rest of the line with its newline, and returns it without
// the newline. It sees no comments, which is how Clang reads the text of a #warning.
func (r *Reader) RawLine() string {
	var line []byte
	for {
		var c byte
		if c, r.Pos = r.At(r.Pos); c == '\n' {
			return string(line)
		}
		line = append(line, c)
	}
}

// Line consumes the rest of the line with its newline, and returns it
// with one space for each run of blanks and comments, and none at its ends.
func (r *Reader) Line() string {
	var line strings.Builder
	for {
		start := r.Pos
		r.SkipSpace()
		c, next := r.At(r.Pos)
		if c == '\n' {
			r.Pos = next
			return line.String()
		}
		if r.Pos > start && line.Len() > 0 {
			line.WriteByte(' ')
		}
		if c == '"' || c == '\'' {
			line.WriteString(r.Quoted(c))
		} else {
			line.WriteByte(c)
			r.Pos = next + IdentifierLength(r.Text[next:])
			line.WriteString(r.Text[next:r.Pos])
		}
	}
}

// IsBlank reports whether c is ASCII white space that does not end a line.
func IsBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\v' || c == '\f' }

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsIdentifierByte reports whether c can be part of an identifier.
func IsIdentifierByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || IsDigit(c) || c == '_' || c == '$' || c >= utf8.RuneSelf
}

// IdentifierLength counts the bytes at the start of s that can be part of an identifier.
func IdentifierLength(s string) int {
	n := 0
	for n < len(s) && IsIdentifierByte(s[n]) && (s[n] < utf8.RuneSelf || unicodeSpaceLength(s[n:]) == 0) {
		n++
	}
	return n
}

// EndsInIdentifier reports whether the last character of s can be part of an identifier.
func EndsInIdentifier(s string) bool {
	_, size := utf8.DecodeLastRuneInString(s)
	return IdentifierLength(s[len(s)-size:]) > 0
}

// unicodeSpaceLength returns the size of the non-ASCII space that starts s, or 0.
// Clang takes those for blanks.
func unicodeSpaceLength(s string) int {
	if r, size := utf8.DecodeRuneInString(s); size > 1 && (unicode.IsSpace(r) || r == '\u180e') {
		return size
	}
	return 0
}
