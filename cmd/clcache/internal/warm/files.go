package warm

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/clkit/clkit/cmd/clcache/internal/project"
	"github.com/clkit/clkit/internal/source"
	"github.com/clkit/clkit/internal/translate"
)

// IsProject reports whether a path names a project file.
func IsProject(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

// Find lists the programs in files, directories and project files, each with
// the name, version and options of like. A project's own version wins, and its
// options come first. A path that cannot be read gives a program that fails,
// so the only error is a mistake in a project file.
func Find(ctx context.Context, paths []string, like Program) ([]Program, error) {
	var programs []Program
	add := func(p Program) {
		if info, err := os.Stat(p.File); err == nil {
			p.size = info.Size()
		}
		if p.err == nil && translate.IsGo(p.File) {
			p.Code, p.err = translateKernels(ctx, p.File)
		}
		programs = append(programs, p)
	}
	for _, path := range paths {
		p := like
		p.File = path
		switch info, err := os.Stat(path); {
		case err == nil && info.IsDir():
			scan(p, add)
		case IsProject(path):
			listed, err := project.Read(path)
			if err != nil {
				return nil, err
			}
			for _, s := range listed {
				add(Program{Name: s.Name, Version: cmp.Or(s.Version, like.Version), File: s.File, Options: slices.Concat(s.Options, like.Options)})
			}
		default:
			p.err = err
			add(p)
		}
	}
	return programs, nil
}

func translateKernels(ctx context.Context, file string) (string, error) {
	t, err := translate.File(ctx, file, "")
	if err != nil {
		return "", err
	} else if len(t.Kernels) == 0 {
		return "", fmt.Errorf("%s has no kernel, and a marked func is compiled as part of the calls that use it; see clcache record", file)
	}
	return t.Text, nil
}

// scan walks the directory dir.File. It leaves out hidden names, which belong
// to editors and version control, and follows links only to files.
func scan(dir Program, add func(Program)) {
	root, found := dir.File+string(filepath.Separator), false // with the separator the root may be a link
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		hidden := path != root && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if ext := filepath.Ext(path); err != nil || !hidden && !entry.IsDir() && (strings.EqualFold(ext, ".cl") || ext == ".spv") {
			p := dir
			p.File, p.scanned, p.err, found = filepath.Clean(path), true, err, true
			add(p)
		}
		return nil
	})
	if !found {
		dir.err = fmt.Errorf("no .cl or .spv file in %s", dir.File)
		add(dir)
	}
}

// headerTest returns a test for files that one of the jobs includes without
// being included by them in turn; in a cycle, no file would report its errors.
func headerTest(ctx context.Context, jobs []Job) func(file string) bool {
	headers := sync.OnceValue(func() map[string]bool {
		type inclusion struct{ main, header string }
		inclusions := map[inclusion]bool{}
		for _, job := range jobs {
			if ctx.Err() != nil {
				break
			}
			if unit, err := source.Resolve(ctx, source.Request{File: job.File, Options: job.Options}); err == nil {
				main := realPath(job.File)
				for _, header := range unit.Files[1:] {
					inclusions[inclusion{main, realPath(header.Path)}] = true
				}
			}
		}
		headers := map[string]bool{}
		for i := range inclusions {
			if !inclusions[inclusion{i.header, i.main}] {
				headers[i.header] = true
			}
		}
		return headers
	})
	return func(file string) bool { return headers()[realPath(file)] }
}

// realPath is empty for a file that has vanished.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	return path
}
