package gen

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/clkit/clkit/internal/clc"
	"github.com/clkit/clkit/internal/source"
)

// embedded is a source with its headers, moved into a tree of its own whose
// paths are the same in any checkout.
type embedded struct {
	File    string
	Options []string
	Texts   map[string]string // by path

	unit *source.Unit // as resolved on disk
}

// embedSource collects all that resolving file reads, and checks that the copy
// resolves to the same text, and so to the same cache key.
func embedSource(ctx context.Context, file string, options []string) (*embedded, error) {
	if strings.HasSuffix(file, ".spv") {
		return nil, fmt.Errorf("%s: SPIR-V does not describe its kernels' parameters; give the OpenCL C source", file)
	}
	unit, err := source.Resolve(ctx, source.Request{File: file, Options: options})
	if err != nil {
		return nil, err
	}
	c, err := copyFiles(ctx, file, unit.Options)
	if err != nil {
		return nil, fmt.Errorf("embedding %s: %w", file, err)
	}
	c.unit = unit
	files := fstest.MapFS{}
	for name, text := range c.Texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	again, err := source.Resolve(ctx, source.Request{FS: files, File: c.File, Options: c.Options})
	switch {
	case err != nil:
		return nil, fmt.Errorf("embedding %s: %w", file, err)
	case again.Text == unit.Text:
		return c, nil
	case unit.Uncacheable != "":
		return nil, fmt.Errorf("cannot embed %s: %s", file, unit.Uncacheable)
	}
	return nil, fmt.Errorf("cannot embed %s: an #include names an absolute path, or leaves a linked directory by \"..\"; "+
		"name the header alone and give its directory with -I", file)
}

func copyFiles(ctx context.Context, file string, options source.Options) (*embedded, error) {
	disk := newRecorder()
	main := disk.fileName(file)
	starts := []string{path.Dir(main)} // of searches
	var dirs []string
	for _, dir := range options.Dirs {
		dirs = append(dirs, disk.dirName(dir))
	}
	forced := map[string]string{} // those that are not searched for
	for _, name := range options.Forced {
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			forced[name] = disk.fileName(name)
			starts = append(starts, path.Dir(forced[name]))
		}
	}
	spell := func(place func(string) string) (list []string) {
		for _, dir := range dirs {
			list = append(list, "-I"+place(dir))
		}
		for _, name := range options.Forced {
			if found, ok := forced[name]; ok {
				name = place(found)
			}
			list = append(list, "-include", name)
		}
		return append(list, options.Canonical...)
	}
	if _, err := source.Resolve(ctx, source.Request{FS: disk, File: main, Options: spell(path.Clean)}); err != nil {
		return nil, err
	}

	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !disk.used(dir) })
	starts = append(starts, dirs...)
	passed := slices.Sorted(maps.Keys(disk.dirs))
	for _, dir := range passed {
		starts = append(starts, path.Dir(dir))
	}
	place := mount(starts, disk)
	c := &embedded{File: place(main), Options: spell(place), Texts: map[string]string{}}
	for name, data := range disk.files {
		c.Texts[place(name)] = string(clc.Normalise(data)) // the bindings do not depend on how a file was saved
	}
	for _, dir := range passed {
		if !disk.holdsFile(dir) {
			c.Texts[path.Join(place(dir), ".keep")] = "" // "dir/../x.h" needs dir
		}
	}
	return c, nil
}

// mount returns a function that gives a recorded name its path in the embedded tree.
// The paths to the outermost of dirs differ between machines, so they are replaced: the
// one around dirs[0] becomes the root, and the others "include", "include2" and so on.
func mount(dirs []string, disk *recorder) func(name string) string {
	var tops, points []string
	for _, top := range dirs {
		for _, other := range dirs {
			if within(top, other) {
				top = other
			}
		}
		if !slices.Contains(tops, top) {
			tops = append(tops, top)
		}
	}
	points = append(points, ".")
	for n := 1; len(points) < len(tops); n++ {
		point := "include"
		if n > 1 {
			point += strconv.Itoa(n)
		}
		if !disk.lookedIn(path.Join(tops[0], point)) {
			points = append(points, point)
		}
	}
	return func(name string) string {
		i := slices.IndexFunc(tops, func(top string) bool { return within(name, top) })
		return path.Join(points[i], strings.TrimPrefix(name, tops[i]))
	}
}

func within(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }
