package expr

import (
	"iter"
	"strconv"
)

// ReaderPrefix starts the name of the macro that reads a buffer at an index: Code has t[j] as clkit_at_t((j)).
const ReaderPrefix = "clkit_at_"

// Use is how an expression uses the name of a buffer.
type Use struct {
	Plain    bool // as the current element
	Indexed  bool // as in t[j]
	Computed bool // and some such index is more than a literal
	Greatest int  // among the literal indices
}

// Uses tells how the expression uses each Element that it names.
func (e *Expr) Uses() map[string]Use {
	uses := map[string]Use{}
	for k, closing := range e.elements() {
		u := uses[e.tokens[k].Text]
		if closing == 0 {
			u.Plain = true
		} else if index, err := strconv.ParseUint(e.tokens[k+2].Text, 0, 31); err == nil && closing == k+3 {
			u.Indexed, u.Greatest = true, max(u.Greatest, int(index))
		} else {
			u.Indexed, u.Computed = true, true
		}
		uses[e.tokens[k].Text] = u
	}
	return uses
}

// elements yields each token that names an Element, and the token that closes its subscript, or 0.
// It goes by tokens and not by the tree, so that a mistake elsewhere is the first that the compiler reports.
func (e *Expr) elements() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		closers, open := map[int]int{}, []int{}
		for k, t := range e.tokens {
			if t.Text == "[" {
				open = append(open, k)
			} else if last := len(open) - 1; t.Text == "]" && last >= 0 {
				closers[open[last]], open = k, open[:last]
			}
		}
		for k, t := range e.tokens {
			v, named := e.scope.Variables[t.Text]
			if named && v.Kind == Element && (k == 0 || e.tokens[k-1].Text != ".") && !yield(k, closers[k+1]) {
				return
			}
		}
	}
}

func (t *typer) callReaders() {
	for k, closing := range t.elements() {
		if closing > 0 {
			t.edits[k].text, t.edits[k+1].text, t.edits[closing].text = ReaderPrefix+t.tokens[k].Text, "((", "))"
		}
	}
}

func (t *typer) subscript(n *node, index value) value {
	if index.typ.isFloat() {
		t.fail("the index %s is no integer; cast it, as in (long)x", t.quote(index.node))
	}
	t.convert(index, Long)
	return typed(n, t.scope.Variables[n.op].Type)
}
