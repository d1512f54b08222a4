package source

import "strings"

// triggers are what a line must hold to make a mark or to affect the next line.
// Each is searched for by its rarest byte, which is far faster than lexing.
var triggers = [...]struct {
	text string
	rare int
}{{"#", 0}, {"%:", 0}, {"??", 0}, {`\`, 0}, {"/*", 0}, {"_Pragma", 1}, {"__TIME", 5}, {"__DATE", 2}}

// skipper jumps over the lines that hold no trigger.
type skipper struct {
	next [len(triggers)]int // one past each trigger's next offset; 0 before any search
}

// skip returns the start of the first line with a trigger, from the start of a
// line at pos.
func (s *skipper) skip(text string, pos int) int {
	first := len(text)
	for i, t := range &triggers {
		if s.next[i] <= pos {
			s.next[i] = 1 + indexFrom(text, pos, t.text, t.rare)
		}
		first = min(first, s.next[i]-1)
	}
	return pos + strings.LastIndexByte(text[pos:first], '\n') + 1
}

// indexFrom returns the offset of the next needle, or the text's length.
func indexFrom(text string, pos int, needle string, rare int) int {
	for ; pos+rare < len(text); pos++ {
		n := strings.IndexByte(text[pos+rare:], needle[rare])
		if n < 0 {
			break
		}
		if pos += n; text[pos] == needle[0] && strings.HasPrefix(text[pos:], needle) {
			return pos
		}
	}
	return len(text)
}
