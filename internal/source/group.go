package source

import (
	"fmt"
	"strings"
)

// group is an open conditional, from #if to #endif.
type group struct {
	outer      truth       // whether the group is reached
	taken      truth       // whether a branch so far is taken
	mayBeTaken bool        // the current branch may be taken
	otherwise  definedTest // what holds after the first branch, if it has a name
	edits      int         // the cursor's count at the #if
}

func (e *flattener) conditional(c *cursor, m *mark, groups []group) ([]group, error) {
	if m.kind == markIf {
		if e.nesting >= maxNesting {
			return nil, fmt.Errorf("%s: %w: #if nested more than %d deep", c.where(m), ErrLimit, maxNesting)
		}
		groups = append(groups, e.openGroup())
		groups[len(groups)-1].edits = c.edits
	}
	g := &groups[len(groups)-1]
	if m.kind == markEndif {
		e.closeGroup(g)
		groups = groups[:len(groups)-1]
	} else {
		e.leaveBranch(g)
		operand := m.operand
		if (m.word == "if" || m.word == "elif") && strings.Contains(operand, "__has_") {
			var err error
			if operand, err = e.answerFileTests(c, m); err != nil {
				return nil, err
			}
			c.cut(m)
			e.out.write("#" + m.word + " " + operand + "\n")
			c.edits++
		}
		e.enterBranch(g, m.word, operand)
	}
	// A #line in a skipped branch is ignored, so each later branch needs its own.
	if c.edits != g.edits {
		c.copyTo(m.end)
		if m.end == len(c.text) {
			e.out.write("\n") // ends a last line that is continued
		}
		c.resync(m.end)
	}
	return groups, nil
}

func (e *flattener) openGroup() group {
	e.nesting++
	e.macros.fork()
	return group{outer: e.reachable}
}

func (e *flattener) enterBranch(g *group, word, operand string) {
	if g.outer == no || g.taken == yes {
		e.reachable = no
		return
	}
	if g.otherwise.name != "" {
		e.macros.assume(g.otherwise)
	}
	holds := e.macros.decide(word, operand)
	if holds == maybe && strings.HasPrefix(word, "if") {
		if test, ok := parseDefinedTest(word, operand); ok {
			e.macros.assume(test)
			g.otherwise = definedTest{test.name, !test.defined}
		}
	}
	e.reachable = min(g.outer, g.taken.not(), holds)
	g.taken = max(g.taken, holds)
	g.mayBeTaken = holds != no
}

// leaveBranch returns to where the next condition is evaluated.
func (e *flattener) leaveBranch(g *group) {
	if g.mayBeTaken {
		e.macros.endBranch()
		g.mayBeTaken = false
	}
	e.reachable = min(g.outer, g.taken.not())
}

func (e *flattener) closeGroup(g *group) {
	e.leaveBranch(g)
	e.enterBranch(g, "else", "") // for when no branch is taken
	e.leaveBranch(g)
	e.macros.join()
	e.reachable = g.outer
	e.nesting--
}
