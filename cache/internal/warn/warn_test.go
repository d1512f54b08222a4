package warn

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"testing"
)

func TestEachCauseIsLoggedOnce(t *testing.T) {
	var out strings.Builder
	log := Log{Logger: slog.New(slog.NewTextHandler(&out, nil))}
	for _, err := range []error{
		&fs.PathError{Op: "open", Path: "a", Err: fs.ErrPermission},
		errors.Join(fmt.Errorf("b: %w", fs.ErrPermission), fs.ErrClosed),
		fs.ErrClosed,
	} {
		log.Once("failed", Cause(err))
	}
	if got := strings.Count(out.String(), "failed"); got != 2 {
		t.Errorf("logged %d warnings, want 2", got)
	}
}
