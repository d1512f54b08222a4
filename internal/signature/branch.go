package signature

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/source"
)

// branchesPerNumber is how many branches one answer of a probe covers, with a bit for each.
const branchesPerNumber = 24

func opensBranch(directiveName string) bool {
	switch directiveName {
	case "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else":
		return true
	}
	return false
}

func isInclude(t token) bool {
	name := t.directiveName()
	return name == "include" || name == "include_next" || name == "import"
}

// takenBranches asks the driver which branches of the conditionals it takes,
// since they may test macros that only it knows. They count in source order.
func (c compiler) takenBranches(tokens []token) ([]bool, error) {
	directives, count := markBranches(tokens, false)
	if count == countTraps(tokens) {
		return make([]bool, count), nil
	}
	questions := make([]string, (count+branchesPerNumber-1)/branchesPerNumber)
	for i := range count {
		questions[i/branchesPerNumber] += fmt.Sprintf("\n#ifdef %s\n+ %d\n#endif\n", branchMarker(i), 1<<(i%branchesPerNumber))
	}
	for i := range questions {
		questions[i] += "+ 0"
	}
	includes := slices.ContainsFunc(tokens, isInclude)
	values, err := c.evaluate(probe{source: directives, questions: questions, typesOnly: !includes})
	if err != nil && includes { // a header may need what is declared before it
		whole, _ := markBranches(tokens, true)
		values, err = c.evaluate(probe{source: whole, questions: questions})
	}
	if err != nil {
		return nil, err
	}
	taken := make([]bool, count)
	for i := range taken {
		taken[i] = values[i/branchesPerNumber]>>(i%branchesPerNumber)&1 != 0
	}
	return taken, nil
}

// countTraps counts the conditionals by which package source makes it an error
// to use __TIME__ and the like. A program that has compiled does not depend on them.
func countTraps(tokens []token) (count int) {
	for i := 0; i+3 < len(tokens) && tokens[i].kind == directive; i++ {
		if tokens[i].directiveName() == "ifdef" && tokens[i+1].directiveName() == "undef" &&
			strings.Contains(tokens[i+2].text, " "+source.TrapPrefix) && tokens[i+3].directiveName() == "endif" {
			count++
		}
	}
	return count
}

func branchMarker(i int) string { return fmt.Sprint(probePrefix, "branch_", i) }

// markBranches writes the directives, and the rest if asked, with a macro defined in each branch.
func markBranches(tokens []token, withCode bool) (text string, count int) {
	var b strings.Builder
	for _, t := range tokens {
		switch name := t.directiveName(); {
		case opensBranch(name):
			t.writeTo(&b)
			b.WriteString("#define " + branchMarker(count) + "\n")
			count++
		case name == "endif", affectsDeclarations(t), withCode && t.kind != directive:
			t.writeTo(&b)
		}
	}
	return b.String(), count
}

// affectsDeclarations picks out the directives that matter to declarations. The likes
// of "#pragma unroll" are errors without their loop.
func affectsDeclarations(t token) bool {
	switch t.directiveName() {
	case "define", "undef":
		return true
	case "pragma":
		operands := t.operands()
		name := textAt(operands, 0)
		return name == "push_macro" || name == "pop_macro" || isLayoutPragma(name) || textAt(operands, 1) == "EXTENSION"
	}
	return isInclude(t)
}

func isLayoutPragma(name string) bool {
	return name == "pack" || name == "options" || name == "align" || name == "ms_struct"
}

// liveSource returns the tokens that the driver does not skip.
func (c compiler) liveSource(code string) ([]token, error) {
	tokens := lex(code)
	taken, err := c.takenBranches(tokens)
	if err != nil {
		return nil, err
	}
	live, misread := liveTokens(tokens, taken)
	switch {
	case misread == "":
		return live, nil
	case !strings.Contains(code, misread):
		return nil, errors.New("a skipped #warning opens a comment")
	}
	return c.liveSource(strings.ReplaceAll(code, misread, strings.Replace(misread, "warning", "error", 1)))
}

// liveTokens drops the conditionals and their skipped branches, and reuses
// tokens. In a skipped #warning, unlike a live one, a /* does open a comment, which
// lex could not know. misread is the text of the first such #warning.
func liveTokens(tokens []token, taken []bool) (live []token, misread string) {
	live, keep := tokens[:0], true
	var outer []bool
	for _, t := range tokens {
		switch name := t.directiveName(); {
		case opensBranch(name):
			if strings.HasPrefix(name, "if") {
				outer = append(outer, keep)
			}
			keep, taken = taken[0], taken[1:]
		case name == "endif" && len(outer) > 0:
			keep, outer = outer[len(outer)-1], outer[:len(outer)-1]
		case keep:
			live = append(live, t)
		case name == "warning" && strings.LastIndex(t.text, "/*") > strings.LastIndex(t.text, "*/"):
			return nil, t.text
		}
	}
	return live, ""
}
