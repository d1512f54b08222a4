package cl

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestMissingFunctionIsUnsupported(t *testing.T) {
	missing := &function{name: "clSVMAlloc"}
	_, err := missing.create(1)
	for _, err := range []error{err, missing.call(), missing.count(1, +1)} {
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "clSVMAlloc") {
			t.Errorf("got %v", err)
		}
	}
	if LiveObjects() != 0 {
		t.Error("a failed call was counted")
	}
}

func TestErrorsNameTheirCode(t *testing.T) {
	for code, want := range map[int32]string{-54: "clFlush: CL_INVALID_WORK_GROUP_SIZE (-54)", -9999: "clFlush: OpenCL error -9999"} {
		err := flush.check(code)
		if err.Error() != want || !HasCode(fmt.Errorf("wrapped: %w", err), InvalidValue, int(code)) || HasCode(err, InvalidValue) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCleanDropsPaddingAndNULs(t *testing.T) {
	for raw, want := range map[string]string{"": "", "\x00": "", "  Xeon(R) E5/2:6  \x00\x00": "Xeon(R) E5/2:6", "a\x00stale": "a"} {
		if got := Clean([]byte(raw)); got != want {
			t.Errorf("%q became %q", raw, got)
		}
	}
}
