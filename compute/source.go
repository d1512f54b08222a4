package compute

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/source"
	"github.com/clkit/clkit/internal/spirv"
)

// Source describes a program. Set one of File, Code and SPIRV.
//
// The cache goes by content, so the same text and options meet in one entry
// whether they come from a path, an [fs.FS] or a string.
type Source struct {
	// FS holds File and the headers. Without it they are ordinary paths.
	FS fs.FS
	// File is OpenCL C, or SPIR-V if it ends in ".spv".
	File string
	// Code is OpenCL C. Its quoted includes start from the root of FS, or the working directory.
	Code string
	// SPIRV is a SPIR-V module.
	SPIRV []byte

	// Name lets [Context.Load] find the program. All programs of a user share
	// these names, so qualify them, as in "myapp/blur".
	Name string
	// Version is part of the key, and of what Load asks for.
	Version string
	// Options are the compiler's arguments, one in each element.
	Options []string
}

// Ref asks [Context.Load] for a program that was built with this name, version
// and options. Include directories do not count.
type Ref struct {
	Name    string
	Version string
	Options []string
}

// A recipe is a program's resolved source: all that a build needs but the device.
type recipe struct {
	label       string    // what listings call it
	ref         cache.Ref // without a name unless the caller gave one
	inputs      cache.Inputs
	paths       []string // of inputs.Files, for the compiler's messages
	uncacheable string

	// Either the text is at hand, or it is in the entry that the recipe was read from.
	text       string
	unit       *source.Unit
	recorded   *cache.Entry
	recordedIn Origin
}

func (s Source) resolve(ctx context.Context) (*recipe, error) {
	r := &recipe{label: cmp.Or(s.Name, strings.TrimSuffix(baseName(s.File), filepath.Ext(s.File)), "(code)")}
	options, err := source.ParseOptions(s.Options)
	switch {
	case err != nil:
	case len(s.SPIRV) > 0 && (s.File != "" || s.Code != ""):
		err = errs.Invalid("set only one of File, Code and SPIRV")
	case len(s.SPIRV) > 0 || strings.HasSuffix(s.File, ".spv") && s.Code == "":
		err = r.readSPIRV(s, options)
	default:
		err = r.readText(ctx, s)
	}
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", r.label, err)
	}
	r.ref = cache.Ref{Name: s.Name, Version: s.Version, Options: options.Identity()}
	r.inputs.Version, r.inputs.Options = s.Version, options.Canonical
	r.inputs.Source = sha256.Sum256([]byte(r.text))
	return r, nil
}

func baseName(file string) string {
	if file == "" {
		return ""
	}
	return filepath.Base(file)
}

func (r *recipe) readText(ctx context.Context, s Source) (err error) {
	r.unit, err = source.Resolve(ctx, source.Request{FS: s.FS, File: s.File, Code: s.Code, Options: s.Options})
	if err != nil {
		return err
	}
	r.text, r.uncacheable = r.unit.Text, r.unit.Uncacheable
	for _, f := range r.unit.Files {
		r.inputs.Files = append(r.inputs.Files, cache.File{Name: f.Name, Digest: f.Digest})
		r.paths = append(r.paths, f.Path)
	}
	return nil
}

// unnamedModule is the file name of Source.SPIRV.
const unnamedModule = "<spirv>"

func (r *recipe) readSPIRV(s Source, options source.Options) (err error) {
	if len(options.Forced) > 0 || slices.ContainsFunc(options.Canonical, isMacroOption) {
		return errs.Invalid("SPIR-V is already preprocessed, so -D, -U and -include do not apply")
	}
	module := s.SPIRV
	if s.File != "" {
		if module, err = source.ReadFile(s.FS, s.File); err != nil {
			return err
		}
	}
	if err := spirv.Check(module); err != nil {
		return errs.Classify(ErrInvalid, err)
	}
	r.text = string(module)
	r.inputs.Files = []cache.File{{Name: cmp.Or(baseName(s.File), unnamedModule), Digest: sha256.Sum256(module)}}
	return nil
}

func isMacroOption(option string) bool {
	return strings.HasPrefix(option, "-D") || strings.HasPrefix(option, "-U")
}

// recordedRecipe is the recipe that e was built from.
func recordedRecipe(e *cache.Entry, in Origin) *recipe {
	r := &recipe{label: e.Label, inputs: e.Inputs, recorded: e, recordedIn: in}
	for _, f := range e.Inputs.Files {
		r.paths = append(r.paths, f.Name)
	}
	return r
}

func (r *recipe) inputsFor(d *device) cache.Inputs {
	in := r.inputs
	in.Fingerprint = d.fingerprint
	return in
}

func (r *recipe) hasSource() bool { return r.recorded == nil || r.recorded.Has(cache.PartSource) }

// source returns the self-contained text, or the SPIR-V module.
func (r *recipe) source() (string, error) {
	if r.recorded == nil {
		return r.text, nil
	}
	text, err := r.recorded.Part(cache.PartSource)
	if err == nil && text == nil {
		err = fmt.Errorf("%s has no usable binary and was cached without its source; build it again: %w", r.label, ErrNotFound)
	}
	return string(text), err
}

// forDriver returns what the compiler gets for the recipe's text.
func (r *recipe) forDriver(text string) (code, flags string) {
	if r.unit != nil {
		return r.unit.ForDriver()
	}
	return source.ForDriver(text, r.inputs.Options)
}

// flags returns the options for loading the recipe's binary.
func (r *recipe) flags() string { return source.Flags(r.inputs.Options) }

// unsealed returns the recipe to build instead if err shows that the source
// reads something that its key does not cover, and otherwise nil.
func (r *recipe) unsealed(err error) *recipe {
	failure, ok := errors.AsType[*BuildError](err)
	if !ok || r.unit == nil {
		return nil
	}
	next := *r
	if next.unit = r.unit.Unsealed(failure.Log); next.unit == nil {
		return nil
	}
	next.text, next.uncacheable = next.unit.Text, next.unit.Uncacheable
	return &next
}

func (r *recipe) isSPIRV() bool {
	return len(r.inputs.Files) == 1 && (r.inputs.Files[0].Name == unnamedModule || strings.HasSuffix(r.inputs.Files[0].Name, ".spv"))
}
