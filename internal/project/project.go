// Package project reads clcache.toml, the list of a project's programs.
package project

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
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
)

// Read returns every variant of every program in the file. A mistake's message
// starts with the path and the line.
func Read(path string) ([]compute.Source, error) {
	document, err := readText(path)
	if err != nil {
		return nil, err
	}
	var top map[string]any
	if err := toml.Unmarshal(document, &top); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			// The line is quoted in ASCII, which shows a character that looks like another.
			text := strings.Split(string(document), "\n")[line-1]
			return nil, fmt.Errorf("%s:%d: %w, in %+.80q", path, line, err, strings.TrimSuffix(text, "\r"))
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r := reader{dir: filepath.Dir(path), names: map[string]bool{}}
	if r.programs(value{data: top}); r.mistake != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, lineOf(document, r.mistakeAt), r.mistake)
	}
	return r.sources, nil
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

// A value is part of the decoded document. Its data is nil if it is absent.
type value struct {
	data any
	at   place
}

// A reader turns values into sources, and keeps the first mistake.
type reader struct {
	dir       string
	sources   []compute.Source
	names     map[string]bool // what Load could ask for
	mistake   error
	mistakeAt place
}

func (r *reader) fail(v value, format string, args ...any) {
	if r.mistake == nil {
		r.mistake, r.mistakeAt = fmt.Errorf(format, args...), v.at
	}
}

func (r *reader) programs(top value) {
	list := r.fields(top, "program")["program"]
	if items, _ := list.data.([]any); len(items) == 0 {
		r.fail(list, "no programs; start each with the line [[program]]")
	}
	for _, program := range items(list) {
		if r.mistake == nil {
			r.program(program)
		}
	}
}

func (r *reader) program(v value) {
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
	for _, definitions := range r.combine(f["defines"]) {
		s.Options = slices.Concat(options, definitions)
		r.add(v, s)
	}
}

func (r *reader) add(program value, s compute.Source) {
	if s.Name != "" {
		options, _ := source.ParseOptions(s.Options) // each was checked
		ref := fmt.Sprintf("name %q, version %q and options %q", s.Name, s.Version, options.Identity())
		if r.names[ref] {
			r.fail(program, "two programs have the %s, so Load could not tell them apart", ref)
		}
		r.names[ref] = true
	}
	if r.sources = append(r.sources, s); len(r.sources) > maxVariants {
		r.fail(program, "the file has more than the limit of %d variants", maxVariants)
	}
}

// options checks the list, and makes its paths relative to the project file.
func (r *reader) options(v value) []string {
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
		options = append(options, "-I"+r.path(value{dir, v.at}, true))
	}
	for _, header := range parsed.Forced {
		options = append(options, "-include", header)
	}
	return options
}

// combine returns each combination of -D options, with names in sorted order
// because TOML's tables have none.
func (r *reader) combine(v value) [][]string {
	defines := r.table(v)
	combinations := [][]string{nil}
	for _, name := range slices.Sorted(maps.Keys(defines)) {
		values := items(defines[name])
		if len(values) == 0 {
			r.fail(defines[name], "%s has no values", name)
		} else if len(combinations)*len(values) > maxVariants {
			r.fail(v, "the values combine to more than the limit of %d variants", maxVariants)
			return nil
		}
		var longer [][]string
		for _, start := range combinations {
			for _, item := range values {
				longer = append(longer, append(slices.Clip(start), r.definition(name, item)))
			}
		}
		combinations = longer
	}
	return combinations
}

func (r *reader) definition(name string, v value) string {
	option := "-D" + name + "=" + r.text(v)
	if _, err := source.ParseOptions([]string{option}); err != nil {
		r.fail(v, "%w", err)
	} else if strings.Contains(name, "=") {
		r.fail(v, "%q is not a macro name", name)
	}
	return option
}

func (r *reader) path(v value, wantDir bool) string {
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
func (r *reader) text(v value) string {
	switch v.data.(type) {
	case nil:
		return ""
	case string, int64:
		return fmt.Sprint(v.data)
	}
	r.fail(v, "want a string or a whole number; put any other value in quotes")
	return ""
}

func (r *reader) table(v value) map[string]value {
	data, ok := v.data.(map[string]any)
	if !ok && v.data != nil {
		r.fail(v, "want a table, such as { NAME = … }")
	}
	table := map[string]value{}
	for name, field := range data {
		table[name] = value{field, v.at.key(name)}
	}
	return table
}

func (r *reader) fields(v value, known ...string) map[string]value {
	table := r.table(v)
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if !slices.Contains(known, name) {
			r.fail(table[name], "unknown field %q; want %s", name, strings.Join(known, ", "))
		}
	}
	return table
}

// items takes a single value for a list of one.
func items(v value) (list []value) {
	data, ok := v.data.([]any)
	if !ok && v.data != nil {
		return []value{v}
	}
	for i, item := range data {
		list = append(list, value{item, v.at.index(i)})
	}
	return list
}
