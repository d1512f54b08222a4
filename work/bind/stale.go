package bind

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"

	"github.com/clkit/clkit/internal/excerpt"
)

// A Decl is a declaration that the code was translated from.
type Decl struct {
	File  string // from the generated file's directory, with slashes
	First string // its first line
	Lines int
	Sum   uint32
}

// generatedFile returns the path of the file that called its caller.
func generatedFile() string {
	_, path, _, _ := runtime.Caller(2)
	return path
}

// warnIfEdited is for the machine on which the program is written, since any other lacks the Go files.
// It cannot refuse, because they may have been edited after the program was built.
func (m Manifest) warnIfEdited(logger *slog.Logger, generated string) {
	if !filepath.IsAbs(generated) { // as with -trimpath
		return
	}
	files := map[string][]string{}
	for _, d := range m.Decls {
		path := filepath.Join(filepath.Dir(generated), d.File)
		if files[path] == nil {
			text, err := os.ReadFile(path)
			if err != nil {
				continue
			}
			files[path] = excerpt.Lines(text)
		}
		if !excerpt.Contains(files[path], d.First, d.Lines, d.Sum) {
			logger.Warn("clkit: the device runs an older version of this Go; run go generate", "file", path, "was", d.First)
			return
		}
	}
}

var layouts sync.Map // of strings by reflect.Type

// layoutOf spells a type without the names of types, as the translator does.
func layoutOf(t reflect.Type) string {
	if known, ok := layouts.Load(t); ok {
		return known.(string)
	}
	text := ""
	switch kind := t.Kind(); {
	case kind <= reflect.Complex128:
		text = kind.String()
	case kind == reflect.Array:
		text = fmt.Sprintf("[%d]%s", t.Len(), layoutOf(t.Elem()))
	case kind == reflect.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, field.Name+" "+layoutOf(field.Type))
		}
		text = "{" + strings.Join(fields, "; ") + "}"
	}
	layouts.Store(t, text)
	return text
}
