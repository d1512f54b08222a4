package source

import (
	"slices"
	"sort"
	"strconv"
	"strings"
)

const neutralPrefix = "<clkit-"

// physicalNames are what compilers whose messages ignore #line call the source.
var physicalNames = []string{"input.cl", "<kernel>"} // Oclgrind, NVIDIA

// neutralName is the quoted name that stands for Unit.Files[index] in #line.
func neutralName(index int) string {
	return `"` + neutralPrefix + strconv.Itoa(index) + `>"`
}

// MapLog rewrites the neutral file names in a compiler log to paths[i], where i
// is an index into Unit.Files. Names with no path are left as they are.
func MapLog(log string, paths []string) string {
	var mapped strings.Builder
	for {
		before, after, found := strings.Cut(log, neutralPrefix)
		mapped.WriteString(before)
		if !found {
			return mapped.String()
		}
		digits, rest, closed := strings.Cut(after, ">")
		if i, err := strconv.ParseUint(digits, 10, 16); closed && err == nil && int(i) < len(paths) {
			mapped.WriteString(paths[i])
			log = rest
		} else {
			mapped.WriteString(neutralPrefix)
			log = after
		}
	}
}

// NeutralLog prepares a fresh compiler log for storing and for MapLog. Where the
// compiler counted the lines of code, which is what ForDriver returned, it applies
// code's #line directives. Other logs are returned as they are.
func NeutralLog(log, code string) string {
	if !slices.ContainsFunc(physicalNames, func(name string) bool { return strings.Contains(log, name) }) {
		return log
	}
	origins := lineOrigins(code)
	var neutral strings.Builder
	for message := range strings.Lines(log) {
		name, rest, _ := strings.Cut(message, ":")
		isPhysical := slices.Contains(physicalNames, name)
		digits, _, _ := strings.Cut(rest, ":")
		if line, err := strconv.Atoi(digits); isPhysical && err == nil {
			if i := sort.Search(len(origins), func(i int) bool { return origins[i].from > line }); i > 0 {
				o := origins[i-1]
				message = o.name + ":" + strconv.Itoa(line+o.shift) + rest[len(digits):]
			}
		}
		neutral.WriteString(message)
	}
	return neutral.String()
}

// origin is the effect of one #line, from a physical line on.
type origin struct {
	from, shift int
	name        string
}

// lineOrigins can ignore conditionals, as #line is repeated after each branch.
func lineOrigins(code string) []origin {
	c := cursor{location: &location{scanned: scan(code, len(code))}, line: 1}
	var origins []origin
	for i := range c.marks {
		if m := &c.marks[i]; m.kind == markLine {
			c.followLine(m)
			origins = append(origins, origin{c.lineAt(m.end), c.shift, strings.Trim(c.name, `"`)})
		}
	}
	return origins
}
