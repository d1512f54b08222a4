package work

import (
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/clkit/clkit/compute"
)

// PanicError is a panic in a work-item, on a device or under [Run]. If there are several, it is any one
// of them. It matches [compute.ErrInvalid].
type PanicError struct {
	File    string // without its directory
	Line    int
	Item    []int  // the global ID in each of the grid's dimensions; nil for a [Func]
	Message string // such as "index out of range [5] with length 3"
	Err     error  // under Run, the panic's value if that is an error
}

func (e *PanicError) Error() string {
	text := fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
	if e.Item != nil {
		text += ", in work-item " + strings.ReplaceAll(strings.Trim(fmt.Sprint(e.Item), "[]"), " ", ", ")
	}
	return text
}

// Is reports whether target is [compute.ErrInvalid].
func (e *PanicError) Is(target error) bool { return target == compute.ErrInvalid }

func (e *PanicError) Unwrap() error { return e.Err }

// newPanic describes what has happened to s, at the innermost call on the stack that is the user's.
func (s *itemState) newPanic(value any) *PanicError {
	id := s.global
	e := &PanicError{Item: id[:s.grid.Dims], Message: strings.TrimPrefix(fmt.Sprint(value), "runtime error: ")}
	e.Err, _ = value.(error)
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	first, more := frames.Next()
	own, _, _ := strings.Cut(first.Function, "(") // this package's path, and a dot
	for more && e.File == "" {
		var frame runtime.Frame
		if frame, more = frames.Next(); !hasAnyPrefix(frame.Function, own, "runtime.", "internal/", "sync/atomic.") {
			e.File, e.Line = path.Base(frame.File), frame.Line
		}
	}
	return e
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
