package translate

import (
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"strings"

	"github.com/clkit/clkit/internal/excerpt"
	"github.com/clkit/clkit/internal/translate/load"
	"github.com/clkit/clkit/work/bind"
)

// decls describes the user's declarations that marks use, so that package bind can notice an edit.
func (t *translator) decls(marks ...load.Mark) (list []bind.Decl) {
	for _, decl := range t.Editable(marks) {
		start, end := t.Fset.PositionFor(decl.Pos(), false), t.Fset.PositionFor(decl.End(), false)
		if t.lines[start.Filename] == nil {
			text, _ := os.ReadFile(start.Filename) // it has just been parsed
			t.lines[start.Filename] = excerpt.Lines(text)
		}
		lines := t.lines[start.Filename]
		if file, err := filepath.Rel(t.outputDir, start.Filename); err == nil && end.Line <= len(lines) {
			lines = lines[start.Line-1 : end.Line]
			list = append(list, bind.Decl{File: filepath.ToSlash(file), First: lines[0], Lines: len(lines), Sum: excerpt.Sum(lines)})
		}
	}
	return list
}

// layouts returns bind.Kernel's Layouts.
func layouts(params []types.Type) (list []string) {
	plain := true
	for _, t := range params {
		if slice, ok := t.Underlying().(*types.Slice); ok {
			t = slice.Elem()
		}
		_, basic := t.(*types.Basic)
		list, plain = append(list, layoutOf(t)), plain && basic
	}
	if plain {
		return nil
	}
	return list
}

// layoutOf spells a type without the names of types, as package bind does.
func layoutOf(t types.Type) string {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), layoutOf(t.Elem()))
	case *types.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, field.Name()+" "+layoutOf(field.Type()))
		}
		return "{" + strings.Join(fields, "; ") + "}"
	case *types.Basic:
		if t.Info()&(types.IsNumeric|types.IsBoolean) != 0 {
			return types.Typ[t.Kind()].Name() // and not byte or rune
		}
	}
	return "" // only an array of no elements has others
}
