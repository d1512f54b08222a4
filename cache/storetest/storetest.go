// Package storetest checks that a [cache.Store] does what the cache relies on.
// Test a store of your own with it:
//
//	func TestStore(t *testing.T) { storetest.Run(t, func(t *testing.T) cache.Store { return newEmptyStore(t) }) }
package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/cache"
)

// manyNames is above the page size of the usual object stores.
const manyNames = 1100

// Run tests a store in subtests. Each calls open for a store that is empty, and
// that open cleans up through its t. With -short, the long listing is left out.
func Run(t *testing.T, open func(*testing.T) cache.Store) {
	for _, test := range []struct {
		name string
		run  func(store)
	}{
		{"Missing", testMissing},
		{"RoundTrip", testRoundTrip},
		{"Replace", testReplace},
		{"List", testList},
		{"LongList", testLongList},
		{"Canceled", testCanceled},
		{"WholeObjects", testWholeObjects},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(store{open(t), t}) })
	}
}

type store struct {
	cache.Store
	t *testing.T
}

func (s store) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s store) read(ctx context.Context, name string) ([]byte, error) {
	r, err := s.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(r)
	return data, errors.Join(err, r.Close())
}

func (s store) wantObject(name string, want []byte) {
	s.t.Helper()
	got, err := s.read(s.t.Context(), name)
	s.must(err)
	if !bytes.Equal(got, want) {
		s.t.Errorf("Get(%q) gave %d bytes that are not the %d that were put", name, len(got), len(want))
	}
}

func (s store) wantNames(prefix string, want ...string) {
	s.t.Helper()
	var got []string
	for name, err := range s.List(s.t.Context(), prefix) {
		s.must(err)
		got = append(got, name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Errorf("List(%q) gave %d names, %q…; want %d, %q…", prefix, len(got), got[:min(len(got), 5)], len(want), want[:min(len(want), 5)])
	}
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func testMissing(s store) {
	s.wantNames("")
	s.must(s.Put(s.t.Context(), "a/bc.entry", []byte("x")))
	for _, name := range []string{"b.entry", "a/b.entry", "a/bc", "c/d/e.name"} {
		if _, err := s.Get(s.t.Context(), name); !errors.Is(err, fs.ErrNotExist) {
			s.t.Errorf("Get(%q) gave the error %v, want one that wraps fs.ErrNotExist", name, err)
		}
	}
}

func testRoundTrip(s store) {
	for _, size := range []int{1, 1000, 6 << 20} {
		name := fmt.Sprintf("v1/%s/entries/%064x.entry", strings.Repeat("f", 64), size)
		data := noise(1, size)
		s.must(s.Put(s.t.Context(), name, data))
		if !bytes.Equal(data, noise(1, size)) {
			s.t.Error("Put changed its data")
		}
		clear(data) // which Put must not have kept
		s.wantObject(name, noise(1, size))

		unread, err := s.Get(s.t.Context(), name)
		s.must(err)
		s.must(unread.Close())
	}
}

func testReplace(s store) {
	for _, size := range []int{500, 20, 900} {
		s.must(s.Put(s.t.Context(), "a/b", noise(byte(size), size)))
		s.wantObject("a/b", noise(byte(size), size))
	}
	s.wantNames("", "a/b")
}

func testList(s store) {
	names := []string{"a/b/1", "a/b/2", "a/bc/1", "a/c", "ab/1", "b"}
	for _, name := range names {
		s.must(s.Put(s.t.Context(), name, []byte(name)))
	}
	s.wantNames("", names...)
	s.wantNames("a/", names[:4]...)
	s.wantNames("a/b", names[:3]...)
	s.wantNames("a/b/", names[:2]...)
	s.wantNames("c/")
	for range s.List(s.t.Context(), "") {
		break // a List that yields again panics
	}
}

func testLongList(s store) {
	if testing.Short() {
		s.t.Skip("puts many objects")
	}
	var (
		names []string
		group errgroup.Group
	)
	group.SetLimit(8)
	for i := range manyNames {
		name := fmt.Sprintf("many/%04d", i)
		names = append(names, name)
		group.Go(func() error { return s.Put(s.t.Context(), name, []byte{1}) })
	}
	s.must(group.Wait())
	s.wantNames("many/", names...)

	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	seen := 0
	for _, err := range s.List(ctx, "many/") {
		if cancel(); err != nil {
			return
		}
		seen++
	}
	if seen != manyNames {
		s.t.Errorf("a canceled List ended after %d of %d names with no error", seen, manyNames)
	}
}

func testCanceled(s store) {
	s.must(s.Put(s.t.Context(), "a", []byte("x")))
	ctx, cancel := context.WithCancel(s.t.Context())
	cancel()
	_, getErr := s.read(ctx, "a")
	var listErr error
	for _, err := range s.List(ctx, "") {
		listErr = err
	}
	for call, err := range map[string]error{"Get": getErr, "Put": s.Put(ctx, "b", []byte("x")), "List": listErr} {
		if !errors.Is(err, context.Canceled) {
			s.t.Errorf("a canceled %s gave the error %v, want one that wraps context.Canceled", call, err)
		}
	}
}

func testWholeObjects(s store) {
	versions := [][]byte{noise(1, 200_000), noise(2, 100_000)}
	s.must(s.Put(s.t.Context(), "contended", versions[0]))
	group, ctx := errgroup.WithContext(s.t.Context())
	for i := range 4 {
		group.Go(func() error {
			for range 10 {
				if err := s.Put(ctx, "contended", versions[i%2]); err != nil {
					return err
				}
				// A read may fail under a write. It may not succeed with a mixture.
				got, err := s.read(ctx, "contended")
				if errors.Is(err, fs.ErrNotExist) {
					return errors.New("an object was missing while it was replaced")
				}
				if err == nil && !bytes.Equal(got, versions[0]) && !bytes.Equal(got, versions[1]) {
					return fmt.Errorf("a reader got %d bytes that nobody put", len(got))
				}
			}
			return nil
		})
	}
	s.must(group.Wait())
}
