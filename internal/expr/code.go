package expr

import (
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/clc"
)

// Helpers defines the functions that a Code may call.
const Helpers = `// Orders two integers, of which the first (side -1) or the second (side 1) is signed.
static int clkit_order(int side, ulong a, ulong b) { return (long)(side < 0 ? a : b) < 0 ? side : (a > b) - (a < b); }
`

// Code is an expression with all its types settled.
type Code struct {
	// Text is one line, which names no weak scalar.
	Text   string
	Params []Param

	source *Expr
	starts []int // the offset in Text of each token, with what was put before it
	bodies []int // and without
}

// Locate returns the line and column of the caller's text that a column of Text came from. All count from 1.
func (c *Code) Locate(column int) (line, sourceColumn int) {
	text, offset := c.source.text, column-1
	if k, _ := slices.BinarySearch(c.starts, offset+1); offset >= len(c.Text) {
		offset = len(text)
	} else if k > 0 {
		t := c.source.tokens[k-1]
		offset = t.Offset + min(max(0, offset-c.bodies[k-1]), len(t.Text)-1)
	}
	before := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text[:max(0, offset)])
	return 1 + strings.Count(before, "\n"), len(before) - strings.LastIndexByte(before, '\n')
}

// edits holds what to write for each token.
type edits []struct{ before, text, after string }

func newEdits(tokens []clc.Token) edits {
	list := make(edits, len(tokens))
	for k, t := range tokens {
		list[k].text = t.Text
	}
	return list
}

// wrap puts text around n, and around what was put there earlier.
func (list edits) wrap(n *node, before, after string) {
	list[n.first].before = before + list[n.first].before
	list[n.last].after += after
}

// enclose is wrap for text that must bind to n before the operators around it do.
func (list edits) enclose(n *node, before, after string) {
	if list.wrap(n, before, after); !n.enclosed {
		list.wrap(n, "(", ")")
	}
}

func (list edits) cast(n *node, t Type) {
	if n.form == binary || n.form == conditional {
		list.wrap(n, "(", ")")
	}
	list.wrap(n, "("+t.String()+")", "")
}

func (list edits) replace(n *node, text string) {
	for k := n.first; k <= n.last; k++ {
		list[k].text = ""
	}
	list[n.first].text = text
}

// write applies the edits, and fails if their brackets nest deeper than a compiler allows.
func (list edits) write(e *Expr, params []Param) (*Code, error) {
	code := &Code{Params: params, source: e}
	var text []byte
	for k, edit := range list {
		next := edit.before + edit.text
		if next != "" && len(text) > 0 && (e.tokens[k].Spaced || clc.IsIdentifierByte(text[len(text)-1]) && clc.IsIdentifierByte(next[0])) {
			text = append(text, ' ')
		}
		code.starts, code.bodies = append(code.starts, len(text)), append(code.bodies, len(text)+len(edit.before))
		text = append(append(text, next...), edit.after...)
	}
	code.Text = string(text)

	const maxBrackets = 254 // Clang's 256, less those around the expression
	open := 0
	for t := range clc.Tokens(code.Text) {
		if open += opens[t.Text]; open > maxBrackets {
			return nil, errNesting
		}
	}
	return code, nil
}
