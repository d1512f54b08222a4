package source

import (
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/clkit/clkit/internal/driver"
)

const neutralPrefix = "<clkit-"

var neutralNames = regexp.MustCompile(neutralPrefix + `\d+>`)

// neutralName is the quoted name that stands for Unit.Files[index] in #line.
func neutralName(index int) string {
	return `"` + neutralPrefix + strconv.Itoa(index) + `>"`
}

// MapLog rewrites the neutral file names in a compiler log to paths[i], where i
// is an index into Unit.Files. Names with no path are left as they are.
func MapLog(log string, paths []string) string {
	return neutralNames.ReplaceAllStringFunc(log, func(name string) string {
		if i, err := strconv.ParseUint(name[len(neutralPrefix):len(name)-1], 10, 16); err == nil && int(i) < len(paths) {
			return paths[i]
		}
		return name
	})
}

// NeutralLog prepares a fresh compiler log for storing and for MapLog. Where the
// compiler counted the lines of code, which is what ForDriver returned, it applies
// code's #line directives. Other logs are returned as they are.
func NeutralLog(log, code string) string {
	if !slices.ContainsFunc(driver.SourceNames, func(name string) bool { return strings.Contains(log, name) }) {
		return log
	}
	origins := lineOrigins(code)
	var neutral strings.Builder
	for message := range strings.Lines(log) {
		name, rest, _ := strings.Cut(message, ":")
		isPhysical := slices.Contains(driver.SourceNames, name)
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
