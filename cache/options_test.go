package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestEnvironmentAndOptions(t *testing.T) {
	type settings struct {
		dir     string
		mode    Mode
		maxSize int64
		shared  bool
	}
	t.Chdir(t.TempDir())
	wd, err := os.Getwd()
	ok(t, err)
	t.Setenv(envDir, "relative")
	t.Setenv(envMode, "ReadOnly")
	t.Setenv(envMax, "500MB")
	t.Setenv(envShared, "true")
	c, err := Open(Dir(""))
	ok(t, err)
	equal(t, "config", settings{c.dir, c.mode, c.maxSize, c.shared}, settings{filepath.Join(wd, "relative"), ReadOnly, 500e6, true})
	c, err = Open(Dir("other"), Refresh, MaxSize(7))
	ok(t, err)
	equal(t, "config", settings{c.dir, c.mode, c.maxSize, c.shared}, settings{filepath.Join(wd, "other"), Refresh, 7, true})
}

func TestBadValuesAreNamed(t *testing.T) {
	for _, bad := range [][2]string{
		{envMode, "yes"}, {envMax, "big"}, {envMax, "0"}, {envMax, "-1"}, {envMax, "15EiB"}, {envShared, "maybe"},
		{envUpload, "maybe"}, {envAllowUnsigned, "maybe"}, {envRemoteTimeout, "5"}, {envRemoteTimeout, "0s"},
	} {
		t.Setenv(bad[0], bad[1])
		_, err := Open()
		wantText(t, err, bad[0]+"=")
		t.Setenv(bad[0], "")
	}
	_, err := Open(MaxSize(0))
	wantText(t, err, "MaxSize")
	_, err = Open(Mode(9))
	wantText(t, err, "mode")
}

func TestDefaultDirFollowsTheEnvironment(t *testing.T) {
	base := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", base)
	equal(t, "directory", defaultDir(), filepath.Join(base, "clkit"))
	if runtime.GOOS == "linux" {
		t.Setenv("XDG_CACHE_HOME", "")
		t.Setenv("HOME", base)
		equal(t, "directory", defaultDir(), filepath.Join(base, ".cache", "clkit"))
	}
}

func TestNoHome(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "USERPROFILE"} {
		t.Setenv(name, "")
	}
	t.Chdir(t.TempDir())
	var log logBuffer
	c, err := Open(log.option())
	ok(t, err)
	equal(t, "directory", c.Dir(), "")
	_, err = c.Get(sampleKey(1))
	wantErr(t, err, ErrMiss, fs.ErrNotExist)
	wantText(t, c.Put(sample(1, Binary)), envDir)
	wantText(t, c.Record(sampleRef(1), sampleInputs(1)), envDir)
	wantText(t, c.Check(), envDir)
	useWithoutWriting(t, c)
	c.CountMiss()
	ok(t, c.Close())
	equal(t, "warnings", log.warnings(), 1)
	equal(t, "files in the working directory", len(filesUnder(t, ".")), 0)
}

func TestReadingCreatesNothing(t *testing.T) {
	c := open(t)
	ok(t, c.Check())
	useWithoutWriting(t, c)
	ok(t, c.Close())
	ok(t, (*Cache)(nil).Close())
	left, err := os.ReadDir(filepath.Dir(c.Dir()))
	ok(t, err)
	equal(t, "files", len(left), 0)
}

func useWithoutWriting(t *testing.T, c *Cache) {
	t.Helper()
	_, err := c.Resolve(sampleRef(1), Fingerprint{})
	wantErr(t, err, ErrMiss)
	_, err = c.Stats(t.Context())
	ok(t, err)
	_, err = c.Purge(t.Context(), all)
	ok(t, err)
	_, err = c.Repair(t.Context())
	ok(t, err)
	_, err = c.Explain(t.Context(), "blur", sampleInputs(1))
	ok(t, err)
}

func TestFileInPlaceOfTheDirectory(t *testing.T) {
	var log logBuffer
	c := open(t, log.option())
	write(t, c.Dir(), []byte("mine"))
	wantText(t, c.Put(sample(1, Binary)), "not a directory")
	wantText(t, c.Check(), envDir)
	equal(t, "file", string(read(t, c.Dir())), "mine")
	equal(t, "warnings", log.warnings(), 1)
}
