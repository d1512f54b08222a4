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
	var path string
	var text []byte
	var lines []string
	var err error
	for i, d := range m.Decls {
		if i == 0 || d.File != m.Decls[i-1].File { // a file's declarations stand together
			path = filepath.Join(filepath.Dir(generated), d.File)
			text, err = os.ReadFile(path)
			lines = excerpt.Lines(text)
		}
		if err == nil && !excerpt.Contains(lines, d.First, d.Lines, d.Sum) {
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
