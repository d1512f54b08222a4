package source

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"unsafe"

	"github.com/clkit/clkit/internal/clc"
)

// headerName is the operand of an include.
type headerName struct {
	name   string
	angled bool
	next   bool // of #include_next
}

func (h headerName) String() string {
	if h.angled {
		return "<" + h.name + ">"
	}
	return `"` + h.name + `"`
}

// location is a file as one search found it.
type location struct {
	*scanned
	path, dir string
	info      fs.FileInfo // nil for Request.Code
	nextDir   int         // where #include_next goes on in the -I list; 0 if not found through it
}

// finder searches for headers, and reads each path at most once.
type finder struct {
	fileSystem fileSystem
	dirs       []string
	byPath     map[string]loaded
	byDigest   map[[32]byte]*scanned
	files      int
	bytes      int
	directives int
}

type loaded struct {
	location *location
	err      error
}

func newFinder(fsys fs.FS, dirs []string) (*finder, error) {
	f := &finder{fileSystem: diskFiles{}, dirs: dirs, byPath: map[string]loaded{}, byDigest: map[[32]byte]*scanned{}}
	if fsys == nil {
		return f, nil
	}
	f.fileSystem = fsFiles{fsys}
	for _, dir := range dirs {
		if filepath.IsAbs(dir) || !fs.ValidPath(path.Clean(dir)) {
			return nil, fmt.Errorf("option -I %s: with an FS, give a path inside it, relative to its root", dir)
		}
	}
	return f, nil
}

// main loads the request's own source and returns its label.
func (f *finder) main(r Request) (*location, string, error) {
	if r.File == "" {
		const label = "<code>"
		if len(r.Code) > maxFileSize {
			return nil, "", fmt.Errorf("%s: %w", label, fileTooLarge())
		}
		o, err := f.scanOnce([]byte(r.Code))
		if err != nil {
			return nil, "", fmt.Errorf("%s: %w", label, err)
		}
		return &location{scanned: o, path: label}, label, nil
	}
	found := f.load("", r.File)
	if found.err != nil {
		return nil, "", &fs.PathError{Op: "read", Path: r.File, Err: found.err}
	}
	main := *found.location
	main.path = r.File
	_, label := f.fileSystem.split(r.File)
	return &main, label, nil
}

// find looks beside the including file, then in -I order.
func (f *finder) find(h headerName, from *location) (*location, error) {
	const beside = -1
	first := beside
	if h.next && from.nextDir > 0 {
		first = from.nextDir
	} else if h.angled || h.next {
		first = 0
	}
	if _, onDisk := f.fileSystem.(diskFiles); onDisk && filepath.IsAbs(h.name) {
		first = beside
	}
	failure := fs.ErrNotExist
	for i := first; i < len(f.dirs); i++ {
		dir, nextDir := from.dir, from.nextDir
		if i != beside {
			dir, nextDir = f.dirs[i], i+1
		}
		switch found := f.load(dir, h.name); {
		case found.err == nil:
			at := *found.location
			at.nextDir = nextDir
			return &at, nil
		case errors.Is(found.err, directoryError{}): // compilers search on
			failure = found.err
		case !isMissing(found.err):
			return nil, found.err
		}
	}
	return nil, failure
}

func (f *finder) load(dir, name string) loaded {
	name, err := f.fileSystem.join(dir, name)
	if err != nil {
		return loaded{err: withoutPath(err)}
	}
	result, seen := f.byPath[name]
	if seen {
		return result
	}
	data, info, err := read(f.fileSystem, name)
	result = loaded{err: err}
	if err == nil {
		result.location = &location{path: name, info: info}
		result.location.dir, _ = f.fileSystem.split(name)
		result.location.scanned, result.err = f.scanOnce(data)
	}
	f.byPath[name] = result
	return result
}

// scanOnce scans a text once, however many paths hold it. It takes over data.
func (f *finder) scanOnce(data []byte) (*scanned, error) {
	if f.files++; f.files > maxFiles {
		return nil, fmt.Errorf("%w: more than %d files", ErrLimit, maxFiles)
	}
	if f.bytes += len(data); f.bytes > maxExpandedSize {
		return nil, fmt.Errorf("%w: more than %d MiB of files", ErrLimit, maxExpandedSize>>20)
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, errors.New("is encoded as UTF-16 or UTF-32; save it as UTF-8")
	}
	if i := bytes.IndexByte(data, 0); i >= 0 {
		line := 1 + bytes.Count(data[:i], []byte("\n"))
		return nil, fmt.Errorf("has a NUL byte on line %d, so it is binary or UTF-16; save it as UTF-8 text", line)
	}
	data = clc.Normalise(data)
	digest := sha256.Sum256(data)
	if o := f.byDigest[digest]; o != nil {
		return o, nil
	}
	// Nothing else refers to data, and a copy is slow in a fresh process.
	o := scan(unsafe.String(unsafe.SliceData(data), len(data)), maxDirectives-f.directives)
	if f.directives += len(o.marks); f.directives > maxDirectives {
		return nil, fmt.Errorf("%w: more than %d directives", ErrLimit, maxDirectives)
	}
	o.digest = digest
	f.byDigest[digest] = o
	return o, nil
}

// sameHeader reports whether two locations count as one file for #pragma once.
// Copies count, since an embed.FS holds copies where the disk has links; equal
// texts that include different neighbours do not.
func (f *finder) sameHeader(a, b *location, assumed map[[2]string]bool) bool {
	pair := [2]string{a.path, b.path}
	switch {
	case a.scanned != b.scanned:
		return false
	case a.dir == b.dir, assumed[pair], os.SameFile(a.info, b.info):
		return true
	case assumed == nil:
		assumed = map[[2]string]bool{}
	}
	assumed[pair] = true
	return !slices.ContainsFunc(a.marks, func(m mark) bool {
		if m.kind != markInclude {
			return false
		}
		h, literal := m.header()
		if !literal {
			return true
		}
		fromA, errA := f.find(h, a)
		fromB, errB := f.find(h, b)
		if errA != nil || errB != nil {
			return !errors.Is(errA, fs.ErrNotExist) || !errors.Is(errB, fs.ErrNotExist)
		}
		return !f.sameHeader(fromA, fromB, assumed)
	})
}
