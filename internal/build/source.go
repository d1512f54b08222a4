package build

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/source"
	"github.com/clkit/clkit/internal/spirv"
)

// A Request describes a program. It has the fields of compute.Source, which explains them.
type Request struct {
	FS            fs.FS
	File, Code    string
	SPIRV         []byte
	Name, Version string
	Options       []string
}

// resolved is a source with its headers read: all that a build needs but the
// device. It never changes, so goroutines share it.
type resolved struct {
	label       string       // what listings call it
	ref         cache.Ref    // without a name unless the caller gave one
	inputs      cache.Inputs // without a fingerprint
	paths       []string     // of inputs.Files, for the compiler's messages
	uncacheable string       // why the inputs do not determine the program, if they do not

	// The text is in unit if it was read from the caller's files, and otherwise in recorded.
	unit       *source.Unit
	recorded   *cache.Entry
	recordedIn Origin
}

func (r Request) resolve(ctx context.Context) (*resolved, error) {
	var file string
	if r.File != "" {
		file = filepath.Base(r.File)
	}
	label := cmp.Or(r.Name, strings.TrimSuffix(file, filepath.Ext(r.File)), "(code)")
	if l, ok := r.FS.(bridge.Labeller); ok {
		label = cmp.Or(l.ListingLabel(), label)
	}
	var unit *source.Unit
	options, err := source.ParseOptions(r.Options)
	switch {
	case err != nil:
	case len(r.SPIRV) > 0 && (r.File != "" || r.Code != ""):
		err = errs.Invalid("set only one of File, Code and SPIRV")
	case len(r.SPIRV) > 0 || strings.HasSuffix(r.File, ".spv") && r.Code == "":
		unit, err = r.readSPIRV(cmp.Or(file, unnamedModule), options)
	default:
		unit, err = source.Resolve(ctx, source.Request{FS: r.FS, File: r.File, Code: r.Code, Options: r.Options})
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("reading %s: %w", label, err))
	}
	files, paths := make([]cache.File, len(unit.Files)), make([]string, len(unit.Files))
	for i, f := range unit.Files {
		files[i], paths[i] = cache.File{Name: f.Name, Digest: f.Digest}, f.Path
	}
	return &resolved{
		label: label, ref: cache.Ref{Name: r.Name, Version: r.Version, Options: options.Identity()},
		inputs: cache.Inputs{Version: r.Version, Options: options.Canonical, Source: sha256.Sum256([]byte(unit.Text)), Files: files},
		paths:  paths, uncacheable: unit.Uncacheable, unit: unit,
	}, nil
}

// unnamedModule is the file name of Request.SPIRV.
const unnamedModule = "<spirv>"

// readSPIRV returns a unit whose text is the module.
func (r Request) readSPIRV(name string, options source.Options) (_ *source.Unit, err error) {
	isMacro := func(option string) bool { return strings.HasPrefix(option, "-D") || strings.HasPrefix(option, "-U") }
	if len(options.Forced) > 0 || slices.ContainsFunc(options.Canonical, isMacro) {
		return nil, errs.Invalid("SPIR-V is already preprocessed, so -D, -U and -include do not apply")
	}
	module := r.SPIRV
	if r.File != "" {
		if module, err = source.ReadFile(r.FS, r.File); err != nil {
			return nil, err
		}
	}
	if err := spirv.Check(module); err != nil {
		return nil, errs.Classify(errs.ErrInvalid, err)
	}
	return &source.Unit{Text: string(module), Files: []source.File{{Name: name, Path: name, Digest: sha256.Sum256(module)}}}, nil
}

// recordedSource is the source that e was built from.
func recordedSource(e *cache.Entry, in Origin) *resolved {
	var paths []string
	for _, f := range e.Inputs.Files {
		paths = append(paths, f.Name)
	}
	return &resolved{label: e.Label, inputs: e.Inputs, paths: paths, recorded: e, recordedIn: in}
}

// itself is the step "resolve" for a source that is at hand.
func (s *resolved) itself() (*resolved, error) { return s, nil }

func (s *resolved) inputsFor(d *device) cache.Inputs {
	in := s.inputs
	in.Fingerprint = d.fingerprints[0]
	return in
}

func (s *resolved) hasText() bool { return s.recorded == nil || s.recorded.Has(cache.PartSource) }

// read returns the self-contained text, or the SPIR-V module.
func (s *resolved) read() (*source.Unit, error) {
	if s.recorded == nil {
		return s.unit, nil
	}
	text, err := s.recorded.Part(cache.PartSource)
	if err == nil && text == nil {
		err = fmt.Errorf("%s has no usable binary and was cached without its source; build it again: %w", s.label, errs.ErrNotFound)
	}
	return &source.Unit{Text: string(text), Options: source.Options{Canonical: s.inputs.Options}}, err
}

// flags returns the options for loading the source's binary.
func (s *resolved) flags() string { return source.Flags(s.inputs.Options) }

func (s *resolved) isSPIRV() bool {
	return len(s.inputs.Files) == 1 && (s.inputs.Files[0].Name == unnamedModule || strings.HasSuffix(s.inputs.Files[0].Name, ".spv"))
}
