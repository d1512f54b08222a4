package entries

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/names"
	"github.com/clkit/clkit/cache/internal/warn"
)

func newStore(root string) *Store {
	dir := disk.New(filepath.Join(root, "cache"), false, false, new(warn.Log))
	return &Store{Dir: dir, Names: &names.Table{Dir: dir}, MaxSize: 1 << 20, Background: func(f func()) { f() }}
}

func put(t *testing.T, s *Store, source byte) format.Digest {
	t.Helper()
	e := new(format.Entry)
	e.Inputs.Source[0] = source
	e.Key = e.Inputs.Key()
	if err := s.Put(e, true); err != nil {
		t.Fatal(err)
	}
	return e.Key
}

func TestAHitKeepsAnEntryFromEviction(t *testing.T) {
	s, longAgo := newStore(t.TempDir()), time.Now().Add(-2*touchInterval)
	hit, idle := put(t, s, 1), put(t, s, 2)
	l, err := s.readLedger()
	if err = errors.Join(err, s.MarkUsed(hit, longAgo.Add(-time.Minute)), s.MarkUsed(idle, longAgo)); err != nil {
		t.Fatal(err)
	}
	s.NoteHit(hit, longAgo)
	s.MaxSize = l.Size * 5 / 4
	added := put(t, s, 3)
	if got := [3]bool{s.Dir.HasEntry(hit), s.Dir.HasEntry(idle), s.Dir.HasEntry(added)}; got != [3]bool{true, false, true} {
		t.Errorf("kept %v", got)
	}
}

func TestCountsAddUpAcrossStores(t *testing.T) {
	root := t.TempDir()
	for range 2 {
		s := newStore(root)
		s.Count(format.Counts{Hits: 1, Misses: 2, Saved: 3})
		s.Close()
	}
	if got := newStore(root).Counts(); got != (format.Counts{Hits: 2, Misses: 4, Saved: 6}) {
		t.Errorf("got %+v", got)
	}
}
