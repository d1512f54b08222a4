package disk

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/warn"
)

func newDir(t *testing.T) *Dir {
	return New(filepath.Join(t.TempDir(), "cache"), false, false, new(warn.Log))
}

func TestWalkFindsOnlyPublishedFilesInOrder(t *testing.T) {
	d, want := newDir(t), []format.Digest{{0xa0}, {0xab, 1}, {0xab, 2}}
	for _, path := range []string{
		d.Path(Entries, want[2]), d.Path(Entries, want[0]), d.Path(Entries, want[1]),
		d.Path(Entries, format.Digest{0xb0}), d.Path(Entries, want[0]) + ".bak", d.Path(Records, want[0]),
	} {
		if err := d.Publish([]byte("x"), d.RenameTo(path)); err != nil {
			t.Fatal(err)
		}
	}
	var got []format.Digest
	err := d.Walk(t.Context(), Entries, "a", func(id format.Digest) error {
		got = append(got, id)
		return nil
	})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %x, %v", got, err)
	}
}

func TestPublishOutlastsARemovedDirectory(t *testing.T) {
	d, attempts := newDir(t), 0
	err := d.Publish([]byte("whole"), func(temp string) error {
		if attempts++; attempts == 1 {
			_ = os.RemoveAll(d.Root)
		}
		return d.RenameTo(d.LedgerPath())(temp)
	})
	if data, _ := os.ReadFile(d.LedgerPath()); err != nil || string(data) != "whole" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestAHeldLockIsWaitedForAndNotSwept(t *testing.T) {
	d := newDir(t)
	unlock, err := d.Lock(t.Context(), UpkeepLock)
	if err = errors.Join(err, d.Sweep(t.Context())); err != nil {
		t.Fatal(err)
	}
	defer unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := d.Lock(ctx, UpkeepLock); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got error %v", err)
	}
}
