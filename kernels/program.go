package kernels

import (
	"embed"
	"io/fs"
	"strings"
	"testing/fstest"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
)

//go:embed *.cl *.h
var files embed.FS

// program names one build of a file in this package.
type program struct {
	file    string
	options string // separated by spaces
	prelude string // generated code that goes before the file
}

func (p program) source() compute.Source {
	// Nobody sees the log of a program that builds, and some drivers count its warnings on the process's stderr.
	s := compute.Source{FS: files, File: p.file, Options: strings.Fields("-w " + p.options)}
	if p.prelude != "" {
		// A file and not Code, so that listings have a name for it.
		s.File = "clkit-" + p.file
		s.FS = besideFiles{fstest.MapFS{s.File: {Data: []byte(p.prelude + "\n#include \"" + p.file + "\"\n")}}}
	}
	return s
}

// besideFiles is the package's files, and generated ones beside them.
type besideFiles struct{ generated fstest.MapFS }

func (b besideFiles) Open(name string) (fs.File, error) {
	if b.generated[name] != nil {
		return b.generated.Open(name)
	}
	return files.Open(name)
}

type kernelID struct {
	program
	name string
}

// kernel returns one of p's kernels, which lives as long as the context.
func (c *call) kernel(p program, name string) (*compute.Kernel, error) {
	return compute.Once(c.ctx, c.context, kernelID{p, name}, func() (*compute.Kernel, error) {
		built, err := compute.Once(c.ctx, c.context, p, func() (*compute.Program, error) {
			return c.context.Build(c.ctx, p.source())
		})
		if err != nil {
			return nil, c.explain(err)
		}
		return built.Kernel(name)
	})
}

// Sources lists the programs that this package's calls build on d, apart from
// those that hold a caller's expression. Build and store them to warm the
// cache, as `clcache warm --builtin` does.
func Sources(d *devices.Device) []compute.Source {
	var sources []compute.Source
	seen := map[program]bool{}
	for _, family := range families {
		for _, p := range family(targetOf(d)) {
			if !seen[p] {
				seen[p] = true
				sources = append(sources, p.source())
			}
		}
	}
	return sources
}

// families lists each algorithm's programs for a target.
var families []func(target) []program

// builtin adds an algorithm's programs to Sources.
func builtin(family func(target) []program) struct{} {
	families = append(families, family)
	return struct{}{}
}
