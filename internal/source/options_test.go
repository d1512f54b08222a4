package source

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestParseOptions(t *testing.T) {
	got, err := ParseOptions([]string{
		"-DX", "-D X", "-D", "X", "-DX=1", "-DE=", "-DS=\"a -Db\"", "-DM=a -b", "-DN=-1", "-DF(a, ...)=a", "-U", "X", "",
		"-Ia", "-I b c", "-I", "d", "-include", "f.h", "-w", "-cl-std=CL2.0",
	})
	want := Options{
		Canonical: []string{"-DX=1", "-DX=1", "-DX=1", "-DX=1", "-DE=", `-DS="a -Db"`, "-DM=a -b", "-DN=-1", "-DF(a, ...)=a", "-UX", "-w", "-cl-std=CL2.0"},
		Dirs:      []string{"a", "b c", "d"},
		Forced:    []string{"f.h"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %q, %v\nwant %q", got, err, want)
	}
	if identity := got.Identity(); !slices.Equal(identity, append(want.Canonical, "-include", "f.h")) {
		t.Errorf("identity %q", identity)
	}
}

func TestValuesThatLookLikeOptions(t *testing.T) {
	for _, option := range []string{"-DX=-INFINITY", "-DX=-DBL_MAX", "-DX=a - D", "-DX=(a -D)", "-DX=a * -INFINITY"} {
		if _, err := ParseOptions([]string{option}); err != nil {
			t.Error(err)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string][]string{
		"several options":  {"-w -cl-mad-enable", "-DA=1 -DB=2", "-DA -w", "-Ia -Ib", "-I. -DX", "-I a/ -DX"},
		"needs a value":    {"-D", "-I", "-include"},
		"not a macro name": {"-D1", "-D=1", "-DA B", "-DF(=1", "-DF(a b)=1", "-UA=1", "-Ddefined"},
		"line break":       {"-DA=1\n#include \"x\"", "-DA=1\r2", "-DA=\x00"},
		"backslash":        {`-DA=\`, "-DA=??/", `-DA=1 // \`},
		"unclosed comment": {"-DA=/* x"},
		"cannot track":     {"-isystem", "-iquoted", "-idirafter", "-imacros", "-include-pch", "--include=x", "@file", "-Xclang", "-Wp,-Ix"},
		"dash":             {"file.cl"},
		"path or a quote":  {"-fsomething=/x"},
	} {
		for _, option := range options {
			if _, err := ParseOptions([]string{option}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", option, err, want)
			}
		}
	}
}
