package source

import (
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/clc"
)

// The scanner and a driver's preprocessor can read a text differently, so the driver
// may find an #include or a __TIME__ that the key does not cover. Sealing edits the
// text so that the build fails wherever the driver would read a file or the clock.
// Unit.Unsealed then gives the unit to build outside the cache.
//
// Only the driver's copy of the text is sealed, so none of this is in the key.

// TrapPrefix starts the names that the seal's macros expand to.
const TrapPrefix = generatedPrefix + "hidden_"

// What a compiler's log holds once it has run into the seal.
const (
	clockTrap     = TrapPrefix + "clock"
	fileTestTrap  = TrapPrefix + "file_test"
	directiveTrap = "invalid preprocessing directive"
)

// A clock is a macro that gives the time of the build. A file test asks whether a file exists.
var (
	clocks         = []string{"__TIME__", "__DATE__", "__TIMESTAMP__"}
	fileTests      = []string{"__has_include", "__has_include_next", "__has_embed"}
	fileDirectives = []string{"include", "import", "embed", "__include_macros"} // and names that start so
)

// traps returns lines that make it an error to expand a file test or, with
// forbidClock, a clock. The macros stay defined for #ifdef. The error is a bad
// paste, which cannot be hidden by turning the expansion into a string.
func traps(forbidClock bool) string {
	lines := "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Wbuiltin-macro-redefined\"\n"
	redefine := func(names []string, parameters, trap string) {
		for _, name := range names {
			lines += "#ifdef " + name + "\n#undef " + name + "\n#define " + name + parameters + " " + trap + " ## +\n#endif\n"
		}
	}
	redefine(fileTests, "(name)", fileTestTrap)
	if forbidClock {
		redefine(clocks, "", clockTrap)
	}
	return lines + "#pragma clang diagnostic pop\n"
}

// breakDirectives puts "" after each # that some reading of the text could take
// for a directive that reads a file. That is an error in a directive, and changes
// nothing in a comment or a string.
//
// It must not depend on what is a comment, so it looks afresh wherever a
// directive can begin: at the start of each line, and after each */.
func breakDirectives(text string) string {
	var broken, beforeComment []int // the offset after each #
	nameAfterComment := false
	r := clc.Reader{Text: text}
	lookForDirective := func() {
		if skipInvisible(&r); !r.AcceptHash() {
			return
		}
		if end := r.Pos; atFileDirective(&r) {
			broken = append(broken, end)
		} else if r.Accept("/*") {
			beforeComment = append(beforeComment, end)
		}
	}
	start, read := 0, 0
	for line := range strings.Lines(text) {
		// Every compiler joins lines at a bare backslash; at other spellings only some do.
		if start >= read && !strings.HasSuffix(text[:start], "\\\n") {
			r.Pos = start
			skipInvisible(&r)
			read = r.Pos // a run of continued blank lines is read once
			lookForDirective()
		}
		start += len(line)
	}
	for start = 0; strings.Contains(text[start:], "*"); {
		start += strings.IndexByte(text[start:], '*') + 1
		if r.Pos = start; r.Accept("/") {
			nameAfterComment = atFileDirective(&r) || nameAfterComment
			lookForDirective()
		}
	}
	if nameAfterComment { // as in # /**/ include
		broken = append(broken, beforeComment...)
	}
	slices.Sort(broken)
	var pieces []string
	start = 0
	for _, end := range slices.Compact(broken) {
		pieces, start = append(pieces, text[start:end]), end
	}
	return strings.Join(append(pieces, text[start:]), `""`)
}

// skipInvisible consumes all that some compiler may take for a blank: every byte
// but visible ASCII and the newline, and characters spelled as \u00a0 or \N{…}.
func skipInvisible(r *clc.Reader) {
	for {
		c, next := r.At(r.Pos)
		switch {
		case c == '\\' && skipCharacterName(r, next):
		case c == '\n' || ' ' < c && c <= '~':
			return
		default:
			r.Pos = next
		}
	}
}

// skipCharacterName consumes a universal character name, given the offset after its backslash.
func skipCharacterName(r *clc.Reader, i int) bool {
	const longestName = 100
	letter, i := r.At(i)
	if letter != 'u' && letter != 'U' && letter != 'N' {
		return false
	}
	length := 4
	first, _ := r.At(i)
	if first == '{' {
		length = longestName
	} else if letter == 'U' {
		length = 8
	}
	for range length {
		c, next := r.At(i)
		if c == '\n' || c == '#' || c == '%' || c == '*' {
			break
		}
		if i = next; c == '}' {
			break
		}
	}
	r.Pos = i
	return true
}

func atFileDirective(r *clc.Reader) bool {
	skipInvisible(r)
	return slices.ContainsFunc(fileDirectives, func(name string) bool {
		ahead := *r
		return ahead.Accept(name)
	})
}

// closeMessages keeps a /* in the text of #warning or #error from opening a
// comment. Clang opens one only in a branch that it skips, which may be where a
// header has been written that it would never have read.
func closeMessages(text string) string {
	var pieces []string
	copied := 0
	for _, m := range scan(text, len(text)).marks {
		if m.kind == markOpenMessage && m.depth > 0 {
			pieces = append(pieces, text[copied:m.start], strings.ReplaceAll(text[m.start:m.end], "*", " *"))
			copied = m.end
		}
	}
	return strings.Join(append(pieces, text[copied:]), "")
}

// Unsealed returns the unit to build if log shows that the driver ran into the
// seal, and otherwise nil. The result is uncacheable.
func (u *Unit) Unsealed(log string) *Unit {
	next := *u
	switch {
	case strings.Contains(log, clockTrap) && u.Uncacheable == "":
		next.Uncacheable = "a macro puts together __TIME__ or __DATE__, which changes with every build"
	case u.asWritten == nil || u.driverDirs != nil:
		return nil
	case strings.Contains(log, fileTestTrap):
		next.Uncacheable = "a macro puts together __has_include, which only the driver can resolve"
		next.Text, next.driverDirs = u.asWritten()
	case strings.Contains(log, directiveTrap) && breakDirectives(u.Text) != u.Text:
		next.Uncacheable = "the driver sees an #include where clkit sees a comment or a string"
		next.Text, next.driverDirs = u.asWritten()
	default:
		return nil
	}
	return &next
}
