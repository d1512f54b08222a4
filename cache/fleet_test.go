package cache

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/remote"
)

var (
	ours        = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	theirs      = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, ed25519.SeedSize))
	trustUs     = Trust(publicHalf(ours))
	longTimeout = RemoteTimeout(time.Minute) // which a busy machine does not reach
	blurName    = sampleRef(0)
)

// variant is the program blurName with the given source, built for a device.
func variant(device, source string, state State) *Entry {
	e := sample(0, state)
	e.Inputs.Fingerprint.Device, e.Inputs.Source = device, digestOf(source)
	e.SetPart(PartSource, []byte(source))
	e.SetPart(PartLog, []byte("warning: "+source))
	if state != Pending {
		e.SetPart(PartBinary, []byte(source+" for "+device))
	}
	return e
}

func deviceNamed(name string) Fingerprint { return variant(name, "", Pending).Inputs.Fingerprint }

// with stores entries in c, each as a build of blurName.
func with(t testing.TB, c *Cache, entries ...*Entry) *Cache {
	t.Helper()
	for _, e := range entries {
		ok(t, c.Put(e))
		ok(t, c.Record(blurName, e.Inputs))
	}
	return c
}

func export(t testing.TB, c *Cache) []byte {
	t.Helper()
	var b bytes.Buffer
	_, err := c.Export(t.Context(), &b, nil)
	ok(t, err)
	return b.Bytes()
}

func asFS(data []byte) (fs.FS, string) { return fstest.MapFS{"b": {Data: data}}, "b" }

func bundleOf(t testing.TB, entries ...*Entry) Option {
	return Bundle(asFS(export(t, with(t, open(t), entries...))))
}

// wantName checks what blurName leads to on a device: a binary, or else a source.
func wantName(t *testing.T, c *Cache, device, want string, wantTier Tier) {
	t.Helper()
	e, tier, err := c.LookupName(t.Context(), blurName, deviceNamed(device))
	ok(t, err)
	got := part(t, e, PartSource)
	if e.State != Pending && e.Inputs.Fingerprint.Device == device {
		got = part(t, e, PartBinary)
	}
	equal(t, "program", got, want)
	equal(t, "tier", tier, wantTier)
}

// A memoryStore lets tests reach into the objects. Its hook can delay or fail a request.
type memoryStore struct {
	mu      sync.Mutex
	objects map[string][]byte
	puts    int
	hook    func(context.Context) error
}

func newStore() *memoryStore {
	return &memoryStore{objects: map[string][]byte{}, hook: context.Context.Err}
}

func (s *memoryStore) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	if err := s.hook(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	data, found := s.objects[name]
	if !found {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

func (s *memoryStore) Put(ctx context.Context, name string, data []byte) error {
	if err := s.hook(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[name] = bytes.Clone(data)
	s.puts++
	return nil
}

func (s *memoryStore) List(_ context.Context, prefix string) iter.Seq2[string, error] {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := slices.Sorted(maps.Keys(s.objects))
	return func(yield func(string, error) bool) {
		for _, name := range names {
			if strings.HasPrefix(name, prefix) && !yield(name, nil) {
				return
			}
		}
	}
}

// storeOf returns a store that entries were pushed to, signed by us.
func storeOf(t *testing.T, entries ...*Entry) *memoryStore {
	s := newStore()
	_, err := with(t, open(t, Remote(s), SignWith(ours), NoUpload()), entries...).Push(t.Context(), nil)
	ok(t, err)
	return s
}

func objectOf(e *Entry) string {
	return remote.ObjectName(e.Inputs.Fingerprint.Digest(), disk.Entries, Digest(e.Inputs.Key()))
}
