// Package source turns a kernel and its headers into one self-contained text,
// so that the driver compiles exactly the bytes that were hashed.
//
// Only includes are resolved here. Macros and conditionals stay in the text for
// the driver, which alone knows its predefined macros; the package follows them
// just far enough to end cycles and to leave out headers that cannot be reached.
package source

import (
	"context"
	"errors"
	"io/fs"
	"strings"
)

// Request describes the source to resolve. Exactly one of File and Code is set.
type Request struct {
	FS      fs.FS // where File, headers and -I paths are; nil means the disk
	File    string
	Code    string
	Options []string // one argument in each element
}

// File is one input of a Unit.
type File struct {
	// Name is a label that is the same in any checkout: the main file's base
	// name ("<code>" for Request.Code), or a header as its first include spells it.
	Name   string
	Path   string   // the caller's path, for error messages
	Digest [32]byte // SHA-256 of the normalised text
}

// Unit is a resolved source.
type Unit struct {
	// Text holds no path, and is the same wherever the same files were found.
	// It needs no other file unless Uncacheable is set.
	Text    string
	Options Options
	// Files starts with the main file. An index is that file's neutral name in
	// Text and in compiler logs; see MapLog.
	Files []File
	// Uncacheable says why the inputs cannot be known, or is empty.
	Uncacheable string

	driverDirs []string // set when the includes are left to the driver
	// asWritten gives the Text and driverDirs for that. It is nil for an fs.FS, which no driver can read.
	asWritten func() (string, []string)
	files     *finder
	missing   []missingHeader
}

// Resolve reads the source and every header that it can reach.
//
// A missing header is not an error here: it becomes an #error, which counts only
// if the preprocessor reaches it. A missing main file wraps fs.ErrNotExist, and
// input past a limit wraps ErrLimit. It gives up when ctx ends.
func Resolve(ctx context.Context, r Request) (*Unit, error) {
	if (r.File == "") == (r.Code == "") {
		return nil, errors.New("set exactly one of File and Code")
	}
	options, err := ParseOptions(r.Options)
	if err != nil {
		return nil, err
	}
	files, err := newFinder(r.FS, options.Dirs)
	if err != nil {
		return nil, err
	}
	main, label, err := files.main(r)
	if err != nil {
		return nil, err
	}
	e, err := flatten(ctx, files, main, label, options)
	if err != nil {
		return nil, err
	}
	unit := &Unit{
		Text: e.out.String(), Options: options, Files: e.inputs, Uncacheable: e.uncacheable,
		files: files, missing: e.missing,
	}
	if mayPasteOutsideInput(unit.Text, strings.Join(options.Canonical, " ")) {
		unit.Text += pasteMarker
	}
	if r.FS == nil {
		unit.asWritten = func() (string, []string) { return asWritten(files, main, options) }
		if e.needsDriver {
			unit.Text, unit.driverDirs = unit.asWritten()
		}
	}
	return unit, nil
}
