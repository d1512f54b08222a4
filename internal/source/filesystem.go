package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// fileSystem hides the differences between the disk and an fs.FS.
type fileSystem interface {
	// join returns the path of name as seen from dir, where "" is the starting
	// directory. As for the OS, ".." after a symbolic link leaves its target.
	join(dir, name string) (string, error)
	split(path string) (dir, base string)
	stat(path string) (fs.FileInfo, error)
	open(path string) (fs.File, error)
	list(dir string) ([]fs.DirEntry, error)
}

type diskFiles struct{}

func (diskFiles) join(dir, name string) (string, error) {
	if dir != "" && !filepath.IsAbs(name) {
		name = strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator) + name
	}
	clean := filepath.Clean(name)
	if clean == name || !strings.Contains(name, "..") {
		return clean, nil
	}
	rawDir, _ := filepath.Split(name)
	actual, err := os.Stat(rawDir + ".")
	if err != nil {
		return "", err
	}
	if lexical, err := os.Stat(filepath.Dir(clean)); err == nil && os.SameFile(actual, lexical) {
		return clean, nil
	}
	return name, nil
}

func (diskFiles) split(name string) (dir, base string)   { return filepath.Split(name) }
func (diskFiles) stat(name string) (fs.FileInfo, error)  { return os.Stat(name) }
func (diskFiles) list(dir string) ([]fs.DirEntry, error) { return os.ReadDir(dir) }

// open does not block even if the file became a FIFO after stat.
func (diskFiles) open(name string) (fs.File, error) {
	return os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

type fsFiles struct{ fsys fs.FS }

func (t fsFiles) join(dir, name string) (string, error) {
	if path.IsAbs(name) {
		return "", fs.ErrNotExist
	}
	current, links := ".", 0
	pending := strings.Split(dir+"/"+name, "/")
	for len(pending) > 0 {
		element := pending[0]
		if element != ".." {
			current, pending = path.Join(current, element), pending[1:]
			continue
		}
		if target, err := fs.ReadLink(t.fsys, current); err == nil {
			if links++; links > maxLinks || path.IsAbs(target) {
				return "", fs.ErrNotExist
			}
			pending = append(strings.Split(target, "/"), pending...)
		} else if info, err := t.stat(current); current == "." || err != nil || !info.IsDir() {
			return "", fs.ErrNotExist
		} else {
			pending = pending[1:]
		}
		current = path.Dir(current)
	}
	return current, nil
}

func (fsFiles) split(name string) (dir, base string)     { return path.Split(name) }
func (t fsFiles) stat(name string) (fs.FileInfo, error)  { return fs.Stat(t.fsys, name) }
func (t fsFiles) open(name string) (fs.File, error)      { return t.fsys.Open(name) }
func (t fsFiles) list(dir string) ([]fs.DirEntry, error) { return fs.ReadDir(t.fsys, dir) }

// ReadFile reads a program that is not text, from fsys or else the disk, under
// the limits of a source file.
func ReadFile(fsys fs.FS, name string) ([]byte, error) {
	var t fileSystem = diskFiles{}
	if fsys != nil {
		t, name = fsFiles{fsys}, path.Clean(name)
	}
	data, _, err := read(t, name)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, nil
}

// read returns a regular file's bytes. Its errors hold no path, since they may
// end up in the text.
func read(t fileSystem, name string) ([]byte, fs.FileInfo, error) {
	info, err := t.stat(name)
	switch {
	case err != nil:
		return nil, nil, withoutPath(err)
	case info.IsDir():
		return nil, info, directoryError{}
	case !info.Mode().IsRegular():
		return nil, info, errors.New("is a device, pipe or socket, not a regular file")
	case info.Size() > maxFileSize:
		return nil, info, fileTooLarge()
	}
	f, err := t.open(name)
	if err != nil {
		return nil, info, withoutPath(err)
	}
	defer func() { _ = f.Close() }() // only read from

	// The spare byte tells a file that is longer than stat said.
	data := make([]byte, max(info.Size(), 0)+1)
	n, err := io.ReadAtLeast(f, data, max(len(data)-1, 1))
	switch {
	case n == len(data):
		var rest []byte
		rest, err = io.ReadAll(io.LimitReader(f, maxFileSize))
		if data = append(data, rest...); len(data) > maxFileSize {
			return nil, info, fileTooLarge()
		}
	case err == nil, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		data, err = data[:n], nil
	}
	return data, info, withoutPath(err)
}

func fileTooLarge() error {
	return fmt.Errorf("%w: larger than %d MiB; pass large tables in a buffer", ErrLimit, maxFileSize>>20)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrInvalid)
}

// directoryError is a directory where a file was wanted. Searches go on past it.
type directoryError struct{}

func (directoryError) Error() string { return "is a directory, not a source file" }
