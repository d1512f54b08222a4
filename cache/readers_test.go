package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/clkit/clkit/internal/tempfile"
)

func init() {
	roles["read"] = func(c *Cache) error {
		ctx, stop := context.WithCancel(context.Background())
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			stop()
		}()
		for fmt.Println("started"); ctx.Err() == nil; {
			_, entryErr := c.Get(sampleKey(1))
			_, nameErr := c.Resolve(sampleRef(1), sampleInputs(1).Fingerprint)
			for _, err := range []error{entryErr, nameErr} {
				if err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
			}
		}
		return nil
	}
	// Only one process at a time can make the directory.
	roles["take turns"] = func(c *Cache) error {
		_, _ = io.Copy(io.Discard, os.Stdin)
		inside := filepath.Join(c.Dir(), "inside")
		for range 100 {
			unlock, err := c.Lock(context.Background(), sampleKey(1))
			err = errors.Join(err, os.Mkdir(inside, 0o700), os.Remove(inside))
			if unlock(); err != nil {
				return err
			}
		}
		return nil
	}
	roles["keep a bundle"] = func(c *Cache) error {
		for n := 1; n <= 2; n++ {
			if _, _, err := c.Lookup(context.Background(), sampleInputs(n)); err != nil {
				return err
			}
			fmt.Println("found")
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
		return nil
	}
}

// finish closes the input of all the children, and wants each to end well.
func finish(t *testing.T, children ...*child) {
	t.Helper()
	for _, p := range children {
		ok(t, p.stdin.Close())
	}
	for _, p := range children {
		if err := p.Wait(); err != nil {
			t.Error(err, p.stderr.String())
		}
	}
}

// edition is sample 1 with another source under the same name.
func edition(n int) Inputs {
	in := sampleInputs(1)
	in.Source = digestOf(fmt.Sprint("edition ", n))
	return in
}

func wantEdition(t *testing.T, c *Cache, n int) {
	t.Helper()
	k, err := c.Resolve(sampleRef(1), edition(n).Fingerprint)
	ok(t, err)
	equal(t, "the name's key", k, edition(n).Key())
}

func TestWritesGetPastReaders(t *testing.T) {
	c := openSync(t)
	build(t, c, 1)
	readers := []*child{start(t, "read", c), start(t, "read", c)}
	for _, p := range readers {
		equal(t, "reader", p.line(), "started")
	}
	for n := range 20 {
		ok(t, c.Put(sample(1, Binary)))
		ok(t, c.Put(sample(1, Ready)))
		equal(t, "state", get(t, c, sampleKey(1)).State, Ready)
		ok(t, c.Record(sampleRef(1), edition(n)))
		wantEdition(t, c, n)
		removed, err := c.Purge(t.Context(), all)
		ok(t, err)
		equal(t, "removed", removed.Entries, 1)
		_, err = c.Get(sampleKey(1))
		wantErr(t, err, fs.ErrNotExist)
	}
	finish(t, readers...)
	equal(t, "temporary files", len(filesUnder(t, c.Dir(), "tmp")), 0)
	checkLedger(t, c)
}

func TestProcessesTakeALockInTurn(t *testing.T) {
	c := open(t)
	finish(t, start(t, "take turns", c), start(t, "take turns", c), start(t, "take turns", c), start(t, "take turns", c))
	equal(t, "files", len(filesUnder(t, c.Dir())), 0)
}

func TestBundleIsReplacedWhileOpen(t *testing.T) {
	from, path := openSync(t), filepath.Join(t.TempDir(), "kernels.bundle")
	exportOnly := func(match func(Info) bool) {
		ok(t, tempfile.Replace(path, func(w io.Writer) error {
			_, err := from.Export(t.Context(), w, match)
			return err
		}))
	}
	build(t, from, 1)
	build(t, from, 2)
	exportOnly(all)
	t.Setenv(envLayers, path)
	p := start(t, "keep a bundle", open(t))
	equal(t, "the first lookup", p.line(), "found")

	build(t, from, 3)
	exportOnly(func(i Info) bool { return i.Key == sampleKey(3) })
	_, _, err := open(t).Lookup(t.Context(), sampleInputs(3))
	ok(t, err)
	finish(t, p) // which finds 2 in the old bundle
	equal(t, "files", len(filesUnder(t, filepath.Dir(path))), 1)
}
