// Package project reads clcache.toml, the list of a project's programs.
package project

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/source"
)

// FileName is the usual name of a project file.
const FileName = "clcache.toml"

const (
	// maxVariants is hours of compiling, and about what the default cache holds.
	maxVariants = 10_000
	maxFileSize = 1 << 20
	// maxOptionsSize bounds the memory of the variants, each of which has every
	// option. It allows the most variants about 200 options each.
	maxOptionsSize = 64 << 20
	optionOverhead = 16 // a string's header
)

var errOptionsSize = errors.New("the options of all variants together are over the limit of 64 MiB; move the fixed defines into a header")

// Read returns every variant of every program in the file. A mistake's message
// starts with the path and the line.
func Read(path string) ([]compute.Source, error) { return readVariants(path, false) }

// ReadFirst is Read for each program's first variant alone.
func ReadFirst(path string) ([]compute.Source, error) { return readVariants(path, true) }

func readVariants(path string, onlyFirst bool) ([]compute.Source, error) {
	document, err := readText(path)
	if err != nil {
		return nil, err
	}
	top, m := parse(document)
	if m != nil {
		// The line is quoted in ASCII, which shows a character that looks like another.
		number, line := lineAt(document, m.at)
		return nil, fmt.Errorf("%s:%d: %w, in %+.80q", path, number, m.err, line)
	}
	r := reader{dir: filepath.Dir(path), onlyFirst: onlyFirst, names: map[[sha256.Size]byte]bool{}}
	if r.programs(top); r.mistake != nil {
		number, _ := lineAt(document, r.mistake.at)
		return nil, fmt.Errorf("%s:%d: %w", path, number, r.mistake.err)
	}
	return r.sources, nil
}

func lineAt(document []byte, offset int) (number int, line []byte) {
	before := document[:offset]
	line, _, _ = bytes.Cut(document[bytes.LastIndexByte(before, '\n')+1:], []byte("\n"))
	return 1 + bytes.Count(before, []byte("\n")), bytes.TrimSuffix(line, []byte("\r"))
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(text) > maxFileSize {
		err = fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	return text, errors.Join(err, f.Close())
}

// A reader turns values into sources, and keeps the first mistake.
type reader struct {
	dir         string
	onlyFirst   bool
	sources     []compute.Source
	optionsSize int                        // of all sources
	names       map[[sha256.Size]byte]bool // what Load could ask for
	mistake     *mistake
}

func (r *reader) fail(v *value, format string, args ...any) {
	if r.mistake == nil {
		r.mistake = &mistake{v.at, fmt.Errorf(format, args...)}
	}
}

func (r *reader) programs(top *value) {
	list := r.fields(top, "program")["program"]
	if len(list.items) == 0 {
		r.fail(list, "no programs; start each with the line [[program]]")
	}
	for _, program := range items(list) {
		if r.mistake == nil {
			r.program(program)
		}
	}
}

func (r *reader) program(v *value) {
	f := r.fields(v, "file", "name", "version", "options", "include", "defines")
	if r.text(f["file"]) == "" {
		r.fail(v, `the program has no file; add file = "NAME.cl"`)
	}
	s := compute.Source{File: r.path(f["file"], false), Name: r.text(f["name"]), Version: r.text(f["version"])}
	options := r.options(f["options"])
	for _, dir := range items(f["include"]) {
		options = append(options, "-I"+r.path(dir, true))
	}
	if slices.Contains(options, "-include") {
		// Load asks for the header as it is spelled, so its path cannot be rewritten.
		options = append(options, "-I"+r.dir)
	}
	for definitions := range combinations(r.definitions(f["defines"])) {
		if r.mistake != nil {
			return
		}
		s.Options = slices.Concat(options, definitions)
		if r.add(v, s); r.onlyFirst {
			return
		}
	}
}

func (r *reader) add(program *value, s compute.Source) {
	if s.Name != "" {
		options, _ := source.ParseOptions(s.Options) // each was checked
		ref := fmt.Appendf(nil, "name %q, version %q and options %q", s.Name, s.Version, options.Identity())
		id := sha256.Sum256(ref)
		if r.names[id] {
			r.fail(program, "two programs have the %s, so Load could not tell them apart", ref)
		}
		r.names[id] = true
	}
	if r.sources = append(r.sources, s); len(r.sources) > maxVariants {
		r.fail(program, "the file has more than the limit of %d variants", maxVariants)
	}
	r.optionsSize += len(s.Name) + len(s.Version)
	for _, option := range s.Options {
		r.optionsSize += len(option) + optionOverhead
	}
	if r.optionsSize > maxOptionsSize {
		r.fail(program, "%w", errOptionsSize)
	}
}

// options checks the list, and makes its paths relative to the project file.
func (r *reader) options(v *value) []string {
	var written []string
	for _, item := range items(v) {
		written = append(written, r.text(item))
	}
	parsed, err := source.ParseOptions(written)
	if err != nil {
		r.fail(v, "%w", err)
	}
	options := parsed.Canonical
	for _, dir := range parsed.Dirs {
		options = append(options, "-I"+r.path(&value{kind: text, text: dir, at: v.at}, true))
	}
	for _, header := range parsed.Forced {
		options = append(options, "-include", header)
	}
	return options
}

// definitions returns the -D options that each macro can have, with names in
// sorted order because TOML's tables have none.
func (r *reader) definitions(v *value) (choices [][]string) {
	defines, variants := r.table(v), 1
	for _, name := range slices.Sorted(maps.Keys(defines)) {
		values := items(defines[name])
		if variants *= len(values); variants == 0 {
			r.fail(defines[name], "%s has no values", name)
		} else if variants > maxVariants {
			r.fail(v, "the values combine to more than the limit of %d variants", maxVariants)
		} else if len(name)*len(values) > maxOptionsSize {
			r.fail(defines[name], "%w", errOptionsSize)
		}
		if r.mistake != nil {
			return nil
		}
		var options []string
		for _, item := range values {
			options = append(options, r.definition(name, item))
		}
		choices = append(choices, options)
	}
	return choices
}

// combinations yields each way to take one of every choice, the last varying
// fastest. It reuses the slice.
func combinations(choices [][]string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		taken := make([]string, len(choices))
		for n := 0; ; n++ {
			rest := n
			for i, choice := range slices.Backward(choices) {
				taken[i], rest = choice[rest%len(choice)], rest/len(choice)
			}
			if rest > 0 || !yield(taken) {
				return
			}
		}
	}
}

func (r *reader) definition(name string, v *value) string {
	option := "-D" + name + "=" + r.text(v)
	if _, err := source.ParseOptions([]string{option}); err != nil {
		r.fail(v, "%w", err)
	} else if strings.Contains(name, "=") {
		r.fail(v, "%q is not a macro name", name)
	}
	return option
}

func (r *reader) path(v *value, wantDir bool) string {
	path := filepath.FromSlash(r.text(v))
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		r.fail(v, "%w (paths start from the folder of this file)", err)
	case wantDir && !info.IsDir():
		r.fail(v, "%s is not a directory", path)
	case !wantDir && info.IsDir():
		r.fail(v, "%s is a directory; give each file a [[program]] of its own", path)
	}
	return path
}

// text takes no floats, as their spelling is lost and is part of the key.
func (r *reader) text(v *value) string {
	if v.kind != absent && v.kind != text {
		r.fail(v, "want a string or a whole number; put any other value in quotes")
	}
	return v.text
}

func (r *reader) table(v *value) map[string]*value {
	if v.kind != absent && !v.isTable() {
		r.fail(v, "want a table, such as { NAME = … }")
	}
	return v.fields
}

// fields returns a value for each known field, absent ones too.
func (r *reader) fields(v *value, known ...string) map[string]*value {
	table, fields := r.table(v), map[string]*value{}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if !slices.Contains(known, name) {
			r.fail(table[name], "unknown field %q; want %s", name, strings.Join(known, ", "))
		}
	}
	for _, name := range known {
		fields[name] = cmp.Or(table[name], &value{at: v.at})
	}
	return fields
}

// items takes a single value for a list of one.
func items(v *value) []*value {
	if v.kind != absent && !v.isList() {
		return []*value{v}
	}
	return v.items
}
