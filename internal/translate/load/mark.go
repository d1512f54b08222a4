package load

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"
)

// A Mark is a function with a directive.
type Mark struct {
	Decl      *ast.FuncDecl
	Kernel    bool // or else it is a function of numbers
	Unchecked bool
}

func (p *Program) readMarks() (problems []Problem) {
	owners := map[*ast.CommentGroup]*ast.FuncDecl{}
	for _, decl := range p.File.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok {
			owners[f.Doc] = f
		}
	}
	for _, group := range p.File.Comments {
		given := map[string]token.Pos{}
		for _, comment := range group.List {
			text := strings.TrimSpace(comment.Text)
			directive, exact := strings.CutPrefix(text, "//clkit:")
			switch words := strings.Fields(strings.TrimPrefix(text, "//")); {
			case !exact && len(words) == 1 && strings.HasPrefix(words[0], "clkit:"):
				problems = append(problems, Problem{comment.Pos(), "a directive has no space; write //" + words[0]})
			case !exact:
			case directive != "kernel" && directive != "func" && directive != "unchecked":
				problems = append(problems, Problem{comment.Pos(), fmt.Sprintf("%q is no directive; there are //clkit:kernel, //clkit:func and //clkit:unchecked", text)})
			case owners[group] == nil:
				problems = append(problems, Problem{comment.Pos(), text + " must stand right above a function, with no empty line between"})
			default:
				given[directive] = comment.Pos()
			}
		}
		switch kernel := given["kernel"].IsValid(); {
		case len(given) == 0:
		case kernel && given["func"].IsValid():
			problems = append(problems, Problem{given["func"], "a function is either a kernel or a func"})
		case kernel || given["func"].IsValid():
			p.Marks = append(p.Marks, Mark{owners[group], kernel, given["unchecked"].IsValid()})
		default:
			problems = append(problems, Problem{given["unchecked"], "//clkit:unchecked goes beside //clkit:kernel or //clkit:func, and covers all that the function calls"})
		}
	}
	return problems
}
