package source

import (
	"strconv"
	"strings"
)

// generatedPrefix starts the macros that the resolver adds.
const generatedPrefix = "__clkit_"

func isGenerated(name string) bool { return strings.HasPrefix(name, generatedPrefix) }

// output collects pieces of text, so that the result is allocated once.
type output struct {
	pieces []string
	size   int
}

func (o *output) write(s string) {
	if s != "" {
		o.pieces = append(o.pieces, s)
		o.size += len(s)
	}
}

func (o *output) String() string { return strings.Join(o.pieces, "") }

func lineDirective(line int, quotedName string) string {
	return "#line " + strconv.Itoa(line) + " " + quotedName + "\n"
}

func errorDirective(message string) string { return "#error " + quoteMessage(message) + "\n" }

// quoteMessage keeps anything in a message from starting a comment.
func quoteMessage(message string) string {
	return strconv.Quote(strings.NewReplacer(`"`, "'", "??", "? ?").Replace(message))
}

// cursor copies one file to the output, and keeps the compiler's idea of the
// current line in step with the user's.
type cursor struct {
	*location
	out    *output
	header *header

	copied  int // text before this offset is written or replaced
	counted int // the offset that line belongs to
	line    int
	// name and shift follow the user's own #line directives.
	name  string
	shift int
	edits int // how often lines were added or removed
}

// lineAt returns the physical line of an offset at or near the previous one.
func (c *cursor) lineAt(offset int) int {
	if offset >= c.counted {
		c.line += strings.Count(c.text[c.counted:offset], "\n")
	} else {
		c.line -= strings.Count(c.text[offset:c.counted], "\n")
	}
	c.counted = offset
	return c.line
}

func (c *cursor) where(m *mark) string {
	return c.path + ":" + strconv.Itoa(c.lineAt(m.start))
}

func (c *cursor) copyTo(offset int) {
	if offset > c.copied {
		c.out.write(c.text[c.copied:offset])
		c.copied = offset
	}
}

// cut copies the text before a mark and drops the mark itself.
func (c *cursor) cut(m *mark) {
	c.copyTo(m.start)
	c.copied = max(c.copied, m.end)
}

// resync writes a #line, which tells the compiler that the next line is the one at offset.
func (c *cursor) resync(offset int) {
	c.out.write(lineDirective(c.lineAt(offset)+c.shift, c.name))
	c.edits++
}

// fail writes an #error that points at the line of offset.
func (c *cursor) fail(offset int, message string) {
	c.resync(offset)
	c.out.write(errorDirective(message))
}

// followLine takes note of the user's #line, unless a macro gives the number.
func (c *cursor) followLine(m *mark) {
	tokens := tokenize(m.operand)
	if len(tokens) == 0 {
		return
	}
	line, err := strconv.ParseUint(tokens[0].text, 10, 31)
	if err != nil {
		return
	}
	c.shift = int(line) - c.lineAt(m.end)
	if len(tokens) > 1 {
		if name := tokens[1].text; len(name) > 1 && name[0] == '"' && name[len(name)-1] == '"' {
			c.name = name
		}
	}
}
