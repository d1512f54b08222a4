package gen

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"
)

// recorder is the whole disk as an fs.FS that notes what is asked of it. That
// is more than a unit's Files, which lack copies and what __has_include found.
// A name is the number of a volume followed by an absolute path.
type recorder struct {
	volumes []string
	files   map[string][]byte
	dirs    map[string]bool // that a path passed through and left by ".."
	asked   []string        // found or not
}

func newRecorder() *recorder {
	return &recorder{files: map[string][]byte{}, dirs: map[string]bool{}}
}

// dirName returns a directory's name. It follows links, as ".." does on disk.
func (r *recorder) dirName(dir string) string {
	if wd, err := os.Getwd(); err == nil && !filepath.IsAbs(dir) {
		dir = wd + string(filepath.Separator) + dir // Join would cancel ".." against a link
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	volume := filepath.VolumeName(dir)
	if !slices.Contains(r.volumes, volume) {
		r.volumes = append(r.volumes, volume)
	}
	return path.Join(strconv.Itoa(slices.Index(r.volumes, volume)), filepath.ToSlash(dir[len(volume):]))
}

func (r *recorder) fileName(file string) string {
	dir, base := filepath.Split(file)
	return path.Join(r.dirName(dir), base)
}

func (r *recorder) onDisk(name string) (string, error) {
	number, rest, _ := strings.Cut(name, "/")
	volume, err := strconv.Atoi(number)
	if err != nil || volume < 0 || volume >= len(r.volumes) || rest == "" {
		return "", fs.ErrNotExist
	}
	return r.volumes[volume] + filepath.FromSlash("/"+rest), nil
}

// Stat implements fs.StatFS.
func (r *recorder) Stat(name string) (fs.FileInfo, error) {
	r.asked = append(r.asked, name)
	file, err := r.onDisk(name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(file)
	if err == nil && info.IsDir() {
		r.dirs[name] = true
	}
	return info, err
}

// Open implements fs.FS. The resolver has checked the file's kind and size.
func (r *recorder) Open(name string) (fs.File, error) {
	file, err := r.onDisk(name)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	r.files[name] = data
	return fstest.MapFS{"file": {Data: data}}.Open("file")
}

func (r *recorder) holdsFile(dir string) bool {
	return anyWithin(slices.Collect(maps.Keys(r.files)), dir)
}

func (r *recorder) used(dir string) bool {
	return r.holdsFile(dir) || anyWithin(slices.Collect(maps.Keys(r.dirs)), dir)
}

func (r *recorder) lookedIn(dir string) bool { return anyWithin(r.asked, dir) }

func anyWithin(names []string, dir string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return within(name, dir) })
}
