package bind

import (
	"log/slog"
	"reflect"
	"sync"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/work"
)

// Func makes the value for a marked function, whose code defines id.
func Func[F any](name, id, code string, m Manifest) work.Func[F] {
	t := reflect.TypeFor[F]()
	generated := generatedFile()
	firstUse := sync.OnceFunc(func() { m.warnIfEdited(slog.Default(), generated) })
	f := &codegen.Func{Name: name, ID: id, Code: code, Result: scalarOf(t.Out(0)), Supported: func(d *devices.Device) error {
		firstUse()
		return m.supported(d)
	}}
	for param := range t.Ins() {
		f.Params = append(f.Params, scalarOf(param))
	}
	if len(m.Checks) > 0 {
		f.Explain = func(record [3]int64) error { return m.explain(record, nil) }
	}
	return work.Func[F](f.Ref())
}

func scalarOf(t reflect.Type) codegen.Scalar {
	switch t.Kind() {
	case reflect.Bool:
		return codegen.Unsigned(1)
	case reflect.Int:
		return codegen.ByKind(reflect.Int64)
	case reflect.Uint:
		return codegen.Unsigned(8)
	}
	return codegen.ByKind(t.Kind())
}
