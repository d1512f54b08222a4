//go:build unix

package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/clkit/clkit/cache/internal/disk"
)

const nobody = 65534

func TestPermissions(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o002))
	for c, want := range map[*Cache][2]fs.FileMode{openSync(t): {0o700, 0o600}, openSync(t, AllowShared()): {0o775, 0o664}} {
		build(t, c, 1)
		for _, path := range filesUnder(t, c.Dir()) {
			dir, err := os.Stat(filepath.Dir(path))
			ok(t, err)
			file, err := os.Stat(path)
			ok(t, err)
			equal(t, path, [2]fs.FileMode{dir.Mode().Perm(), file.Mode().Perm()}, want)
		}
	}
}

// canBeNobody needs more than root, as a user namespace may have no other user.
func canBeNobody(t *testing.T) bool {
	return os.Geteuid() == 0 && os.Chown(t.TempDir(), nobody, nobody) == nil
}

func TestUntrustedDirectory(t *testing.T) {
	exposures := []func(string) error{
		func(dir string) error { return os.Chmod(dir, 0o770) },
		func(dir string) error { return os.Chmod(dir, 0o707|fs.ModeSticky) },
	}
	if canBeNobody(t) {
		exposures = append(exposures, func(dir string) error { return os.Chown(dir, nobody, nobody) })
	}
	for _, expose := range exposures {
		var log logBuffer
		c := open(t, log.option())
		_, err := c.Get(sampleKey(1))
		wantErr(t, err, fs.ErrNotExist)
		shared := openSync(t, Dir(c.Dir()), AllowShared())
		build(t, shared, 1)
		ok(t, expose(c.Dir()))
		files := len(filesUnder(t, c.Dir()))

		_, err = c.Get(sampleKey(1))
		wantErr(t, err, ErrMiss, ErrUntrusted)
		_, err = c.Resolve(sampleRef(1), Fingerprint{})
		wantErr(t, err, ErrMiss, ErrUntrusted)
		wantErr(t, c.Put(sample(2, Binary)), ErrUntrusted)
		wantErr(t, c.Record(sampleRef(2), sampleInputs(2)), ErrUntrusted)
		wantText(t, c.Check(), envShared)
		equal(t, "warnings", log.warnings(), 1)
		equal(t, "files", len(filesUnder(t, c.Dir())), files)
		get(t, shared, sampleKey(1))
	}
}

func TestExposedFileInAnOpenDirectory(t *testing.T) {
	c := openSync(t)
	ok(t, c.Put(sample(1, Ready)))
	ok(t, os.Chmod(c.Path(sampleKey(1)), 0o666))
	get(t, c, sampleKey(1))
	ok(t, os.Chmod(c.Dir(), 0o755))
	_, err := c.Get(sampleKey(1))
	wantErr(t, err, ErrMiss, ErrUntrusted)
	build(t, c, 1)
	get(t, c, sampleKey(1))
}

func TestReadOnlyDirectory(t *testing.T) {
	dir, err := os.MkdirTemp("", "clkit-readonly") // t.TempDir is closed to other users
	ok(t, err)
	t.Cleanup(func() { ok(t, os.Remove(dir)) })
	ok(t, os.Chmod(dir, 0o555))
	if os.Geteuid() == 0 { // root can write anywhere
		if err := syscall.Seteuid(nobody); err != nil {
			t.Skipf("cannot drop root: %v", err)
		}
		defer func() { ok(t, syscall.Seteuid(0)) }()
	}
	var log logBuffer
	c, err := Open(Dir(dir), log.option())
	ok(t, err)
	lockSoon(t, c)()
	wantErr(t, c.Put(sample(1, Binary)), fs.ErrPermission)
	wantErr(t, c.Record(sampleRef(1), sampleInputs(1)), fs.ErrPermission)
	wantText(t, c.Check(), envDir)
	c.CountMiss()
	ok(t, c.Close())
	equal(t, "warnings", log.warnings(), 1)
}

func TestPipesAndLinksInPlaceOfFilesHeal(t *testing.T) {
	target := filepath.Join(t.TempDir(), "precious")
	write(t, target, []byte("mine"))
	for _, plant := range []func(string) error{
		func(path string) error { return syscall.Mkfifo(path, 0o600) },
		func(path string) error { return os.Symlink(target, path) },
	} {
		c := openSync(t)
		build(t, c, 1)
		for _, path := range append(filesUnder(t, c.Dir()), c.disk.Path(disk.Locks, Digest(sampleKey(1)))) {
			ok(t, disk.Remove(path))
			ok(t, plant(path))
		}
		_, err := c.Get(sampleKey(1))
		wantErr(t, err, ErrMiss, ErrDamaged)
		lockSoon(t, c)()
		build(t, c, 1)
		get(t, c, sampleKey(1))
		checkLedger(t, c)
		equal(t, "the link's target", string(read(t, target)), "mine")
	}
}
