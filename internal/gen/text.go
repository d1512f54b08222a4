package gen

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxPieces keeps a literal's expression shallow enough for Go's tools.
const maxPieces = 500

// literal spells text as a Go string that reads like the original: raw, but for
// the lines that a raw string cannot hold.
func literal(text string) string {
	var pieces []string
	var raw strings.Builder
	flush := func() {
		if raw.Len() > 0 {
			pieces = append(pieces, "`"+raw.String()+"`")
			raw.Reset()
		}
	}
	for line := range strings.Lines(text) {
		// go generate takes directives from inside strings too.
		if strings.ContainsFunc(line, isUnprintable) || strings.Contains(line, "`") || strings.Contains(line, "//go:") {
			flush()
			pieces = append(pieces, strconv.Quote(line))
		} else {
			raw.WriteString(line)
		}
	}
	flush()
	if len(pieces) == 0 || len(pieces) > maxPieces {
		return strconv.Quote(text)
	}
	return strings.Join(pieces, " +\n")
}

func isUnprintable(r rune) bool {
	return r == utf8.RuneError || !unicode.IsGraphic(r) && r != '\t' && r != '\n'
}

// comment turns text into comment lines that no tool takes for a directive.
func comment(text string) string {
	text = strings.Map(func(r rune) rune {
		if isUnprintable(r) {
			return utf8.RuneError
		}
		return r
	}, text)
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if bare := strings.TrimSpace(line); strings.HasPrefix(bare, "go:") || strings.HasPrefix(bare, "+build") {
			line = strconv.Quote(bare)
		}
		lines[i] = strings.TrimSpace("// " + line)
	}
	return strings.Join(lines, "\n")
}
