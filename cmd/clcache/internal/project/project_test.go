package project

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/clkit/clkit/compute"
)

// read reads text as app/clcache.toml, beside a.cl and the directory inc.
func read(t testing.TB, text string) ([]compute.Source, error) {
	t.Chdir(t.TempDir())
	for _, err := range []error{
		os.MkdirAll("app/inc", 0o700), os.WriteFile("app/a.cl", nil, 0o600), os.WriteFile("app/"+FileName, []byte(text), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return Read("app/" + FileName)
}

func TestVariantsAndTheirOrder(t *testing.T) {
	const text = `[[program]]
name = "app/a"
version = 12
file = "a.cl"
include = ["inc"]
options = ["-w", "-D", "Z", "-I."]
[program.defines]
TILE = [8, 16]
T = ["float", "unsigned int"]

[[program]]
file = "a.cl"
`
	file := filepath.Join("app", "a.cl")
	var want []compute.Source
	for _, element := range []string{"float", "unsigned int"} {
		for _, tile := range []string{"8", "16"} {
			want = append(want, compute.Source{Name: "app/a", Version: "12", File: file,
				Options: []string{"-w", "-DZ=1", "-Iapp", "-I" + filepath.Join("app", "inc"), "-DT=" + element, "-DTILE=" + tile}})
		}
	}
	want = append(want, compute.Source{File: file})
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text), utf16} {
		if got, err := read(t, saved); !reflect.DeepEqual(got, want) {
			t.Errorf("%q:\ngot  %+v, %v\nwant %+v", saved, got, err, want)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	const one, ten = "[[program]]\nfile = 'a.cl'\n", "[0,1,2,3,4,5,6,7,8,9]"
	for text, want := range map[string]string{
		"":                                        ":1: no programs",
		"\n[program]\nfile = 'a.cl'":              ":2: no programs; start each with the line [[program]]",
		"\n[[programs]]":                          `:2: unknown field "programs"`,
		one + "name = ":                           ":3: ",
		one + "file = 'a.cl'":                     ":3: ",
		one + one + "Name = 'x'":                  `:5: unknown field "Name"`,
		one + "[[program]]\nname = 'x'":           ":3: the program has no file",
		one + "[[program]]\nfile = 'b.cl'":        ":4: ",
		"[[program]]\nfile = 'inc'":               "is a directory",
		one + "include = [\n'inc',\n'a.cl']":      ":5: ",
		one + "name =\u00a0'x'":                   `in "name =\u00a0'x'"`,
		one + "name = [\n":                        "toml: ",
		"[[program]]\nfile = ''":                  ":1: the program has no file",
		one + "version = 1.10":                    ":3: want a string or a whole number",
		one + "options = ['-w -DX']":              ":3: option",
		one + "defines = ['A=1']":                 ":3: want a table",
		one + "defines.A = []":                    ":3: A has no values",
		one + "defines.'A=B' = 1":                 ":3: \"A=B\" is not a macro name",
		one + one + "[program.defines]\n1 = 2":    ":6: option",
		one + "name = 'x'\n" + one + "name = 'x'": ":4: two programs",
		"program = [\n{file = 'a.cl'},\n{file = 'a.cl', nme = 1}]":                          ":3: unknown field",
		one + "defines = {A=" + ten + ",B=" + ten + ",C=" + ten + ",D=" + ten + ",E=[1,2]}": ":3: the values combine to more than the limit of 10000",
		one + "defines = {A=" + ten + ",B=" + ten + ",C=" + ten + ",D=" + ten + "}\n" + one: ":4: the file has more than the limit",
		one + "version = 012":                  ":3: toml: ",
		one + "version = 99999999999999999999": ":3: toml: ",
		one + "options = ['-DLONG=" + strings.Repeat("x", 10_000) + "']\ndefines = {A=" + ten + ",B=" + ten + ",C=" + ten + ",D=" + ten + "}": ":1: the options of all variants",
		one + "defines." + strings.Repeat("a.", 100_000) + "a = 1":                                                                            ":3: want a string",
		strings.Repeat("#\n", maxFileSize): "limit of 1 MiB",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q: got %v, want %q", text, err, want)
		}
	}
}

func BenchmarkManyDefines(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		var text strings.Builder
		text.WriteString("[[program]]\nfile = 'a.cl'\nname = 'a'\n[program.defines]\n")
		for i := range n {
			fmt.Fprintf(&text, "A%d=1\n", i)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if sources, err := read(b, text.String()); err != nil || len(sources[0].Options) != n {
					b.Fatal(err)
				}
			}
		})
	}
}
