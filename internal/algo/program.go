package algo

import (
	"embed"
	"io/fs"
	"strings"
	"testing/fstest"

	"github.com/clkit/clkit/compute"
)

//go:embed */*.cl */*.h
var Files embed.FS

// Program names one build of a file in a folder below this one.
type Program struct {
	File    string
	Options string // separated by spaces
	Prelude string // generated code that goes before the file
	Label   string // what listings call it, if not by its file
}

// Source returns p as compute builds it.
func (p Program) Source() compute.Source {
	// Nobody sees the log of a program that builds, and some drivers count its warnings on the process's stderr.
	generated := fstest.MapFS{}
	s := compute.Source{FS: flatFiles{generated, p.Label}, File: p.File, Options: strings.Fields("-w " + p.Options)}
	if p.Prelude != "" {
		// A file and not Code, so that listings have a name for it.
		s.File = "clkit-" + p.File
		generated[s.File] = &fstest.MapFile{Data: []byte(p.Prelude + "\n#include \"" + p.File + "\"\n")}
	}
	return s
}

// flatFiles shows the files of all the folders, and generated ones, as one folder.
type flatFiles struct {
	generated fstest.MapFS
	label     string
}

func (b flatFiles) ListingLabel() string { return b.label }

func (b flatFiles) Open(name string) (fs.File, error) {
	if b.generated[name] != nil {
		return b.generated.Open(name)
	}
	if found, _ := fs.Glob(Files, "*/"+name); len(found) == 1 {
		name = found[0]
	}
	return Files.Open(name)
}
