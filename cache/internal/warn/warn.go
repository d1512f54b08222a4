// Package warn logs each warning once, since a bad directory or remote fails
// every build alike.
package warn

import (
	"cmp"
	"errors"
	"log/slog"
	"sync"
)

// A Log remembers the warnings that it has logged. The zero value uses [slog.Default].
type Log struct {
	Logger *slog.Logger
	seen   sync.Map
}

// Once logs a warning, unless it has logged one with the same message and cause.
func (l *Log) Once(message, cause string, attrs ...any) {
	if _, repeated := l.seen.LoadOrStore([2]string{message, cause}, true); !repeated {
		l.Always(message, attrs...)
	}
}

// Always logs a warning for a caller that has its own rule against repeats.
func (l *Log) Always(message string, attrs ...any) {
	cmp.Or(l.Logger, slog.Default()).Warn(message, attrs...)
}

// Cause returns err's text without the paths and labels that differ from build to build.
func Cause(err error) string {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return Cause(joined.Unwrap()[0])
	}
	if inner := errors.Unwrap(err); inner != nil {
		return Cause(inner)
	}
	return err.Error()
}
