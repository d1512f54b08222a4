//go:build unix

package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func init() {
	roles["hit as nobody"] = func(c *Cache) error {
		if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(nobody), syscall.Setuid(nobody)); err != nil {
			return err
		}
		_, err := c.Get(sampleKey(1))
		return err
	}
}

func TestAnotherUsersHitKeepsAnEntry(t *testing.T) {
	if !canBeNobody(t) {
		t.Skip("only root can act as a second user")
	}
	t.Setenv(envShared, "true")
	for name, test := range map[string]struct {
		folders, files fs.FileMode
		kept           bool
	}{
		"may write the file":   {0o755, 0o666, true},
		"may write the folder": {0o777, 0o644, true},
		"may write neither":    {0o755, 0o644, false},
	} {
		t.Run(name, func(t *testing.T) {
			dir, err := os.MkdirTemp("", "clkit-shared") // t.TempDir is closed to other users
			ok(t, err)
			t.Cleanup(func() { ok(t, os.RemoveAll(dir)) })
			c := openSync(t, Dir(dir))
			for n := 1; n <= 3; n++ {
				build(t, c, n)
				ok(t, touch(c.Path(sampleKey(n)), time.Now().Add(time.Duration(n-10)*time.Hour)))
			}
			ok(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
				if err == nil && d.IsDir() {
					return os.Chmod(path, test.folders)
				}
				return errors.Join(err, os.Chmod(path, test.files))
			}))

			p := start(t, "hit as nobody", c)
			if err := p.Wait(); err != nil {
				t.Fatal(err, p.stderr.String())
			}
			equal(t, "warned", strings.Contains(p.stderr.String(), "umask"), !test.kept)

			s, err := c.Stats(t.Context())
			ok(t, err)
			build(t, openSync(t, Dir(dir), MaxSize(s.Size+s.Size/6)), 4)
			equal(t, "the entry that was hit stays", c.disk.HasEntry(sampleKey(1)), test.kept)
			equal(t, "the next oldest stays", c.disk.HasEntry(sampleKey(2)), !test.kept)
			checkLedger(t, c)
		})
	}
}
