package cache

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/clkit/clkit/cache/internal/remote"
)

// A closableStore fails the test if it is used once closed.
type closableStore struct {
	*memoryStore
	closes atomic.Int32
}

func newClosableStore(t *testing.T) *closableStore {
	s := &closableStore{memoryStore: newStore()}
	s.hook = func(context.Context) error {
		if s.closes.Load() > 0 {
			t.Error("a closed store was used")
		}
		return nil
	}
	return s
}

func (s *closableStore) Close() error {
	s.closes.Add(1)
	return nil
}

func TestTheStoreIsClosedOnce(t *testing.T) {
	s := newClosableStore(t)
	c := with(t, open(t, RemoteFunc(func() (Store, error) { return s, nil }), AllowUnsigned(), longTimeout), variant("A", "v1", Binary))
	var closers sync.WaitGroup
	for range 8 {
		closers.Go(func() {
			if err := c.Close(); err != nil || s.closes.Load() != 1 {
				t.Errorf("Close gave %v, with the store closed %d times", err, s.closes.Load())
			}
		})
	}
	closers.Wait()

	wantName(t, with(t, c, variant("A", "v2", Binary)), "A", "v2 for A", TierDisk)
	_, _, err := c.Lookup(t.Context(), sampleInputs(1))
	wantErr(t, err, ErrMiss, remote.ErrClosed)
	_, err = c.Push(t.Context(), nil)
	wantErr(t, err, remote.ErrClosed)
	_, err = c.Pull(t.Context(), []Fingerprint{deviceNamed("A")})
	wantErr(t, err, remote.ErrClosed)
	ok(t, c.Close())
	equal(t, "closes", s.closes.Load(), 1)
}

func TestAClosedCacheOpensAnotherStore(t *testing.T) {
	var stores []*closableStore
	c := openSync(t, NoUpload(), AllowUnsigned(), RemoteFunc(func() (Store, error) {
		stores = append(stores, newClosableStore(t))
		return stores[len(stores)-1], nil
	}))
	done, err := with(t, c, variant("A", "v1", Binary)).Push(t.Context(), nil)
	ok(t, err)
	equal(t, "pushed", done.Entries, 1)
	ok(t, c.Close())
	equal(t, "stores", len(stores), 2)
	equal(t, "closes", [2]int32{stores[0].closes.Load(), stores[1].closes.Load()}, [2]int32{1, 1})

	lent := newClosableStore(t)
	openSync(t, Remote(lent))
	equal(t, "closes of the caller's own store", lent.closes.Load(), 0)
}
