package source

import (
	"fmt"
	"strings"
	"testing"
)

func TestForDriver(t *testing.T) {
	code, flags := (&Unit{Text: "text\n", Options: Options{Canonical: []string{"-w", "-DA=b == c", "-UA", "-cl-mad-enable"}}}).ForDriver()
	if want := "\n#define A b == c\n#undef A\ntext\n"; !strings.HasSuffix(code, want) || flags != "-w -cl-mad-enable" {
		t.Errorf("got %q and %q", code, flags)
	}
}

func TestMapLog(t *testing.T) {
	for log, want := range map[string]string{
		"error: <clkit-1>:3:5 <Spelling=<clkit-0>:1:9>: x": "error: <clkit-0>.h:3:5 <Spelling=k.cl:1:9>: x",
		"<clkit-0>:3:5: error: x\n<clkit-0>:4:1: note":     "k.cl:3:5: error: x\nk.cl:4:1: note",
		"<clkit-2>:1 <clkit--1> <clkit-<clkit-0> <clkit-0": "<clkit-2>:1 <clkit--1> <clkit-k.cl <clkit-0",
	} {
		if got := MapLog(log, []string{"k.cl", "<clkit-0>.h"}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNeutralLog(t *testing.T) {
	code, _ := project{
		"main.cl": "#ifdef P\n#include \"a.h\"\n#endif\nsecond",
		"a.h":     "#pragma once\n\nfirst",
	}.resolve(t, "-DX").ForDriver()
	log := "2 errors generated.\n"
	for i, word := range []string{"first", "second"} {
		before, _, _ := strings.Cut(code, word)
		log += fmt.Sprintf("%s:%d:1: error: %s\n", []string{"input.cl", "<kernel>"}[i], 1+strings.Count(before, "\n"), word)
	}
	want := "2 errors generated.\n<clkit-1>:3:1: error: first\n<clkit-0>:4:1: error: second\n"
	if got := NeutralLog(log, code); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
