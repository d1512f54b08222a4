package compute_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// answerCode is a program whose one kernel writes the value of an expression.
func answerCode(prelude, expression string) string {
	return fmt.Sprintf("%s\nkernel void answer(global int *out) { out[0] = %s; }\n", prelude, expression)
}

// cacheUser is a series of runs that share one cache directory.
type cacheUser struct {
	*testing.T
	dir string
}

func newCacheUser(t *testing.T) cacheUser { return cacheUser{t, testenv.CacheDir(t)} }

// open returns a context with nothing in memory, as a new process has.
func (u cacheUser) open(opts ...cache.Option) *compute.Context {
	u.Helper()
	return testenv.Context(u, compute.WithCache(cache.Dir(u.dir)), compute.WithCache(opts...))
}

// warm finishes src's entry and returns it.
func (u cacheUser) warm(src compute.Source, opts ...cache.Option) *cache.Entry {
	u.Helper()
	c := u.open(opts...)
	p := must(c.Build(u.Context(), src))(u)
	check(u, p.Store(u.Context()))
	check(u, c.Close())
	return must(c.Cache().Get(p.Builds()[0].Key))(u)
}

// expect checks where p came from and what its kernel writes.
func (u cacheUser) expect(c *compute.Context, p *compute.Program, origin compute.Origin, answer int32) {
	u.Helper()
	out := must(compute.NewBuffer[int32](c, 1))(u)
	check(u, must(p.Kernel("answer"))(u).Run(u.Context(), compute.Grid(1), out))
	if got := must(out.Download(u.Context()))(u)[0]; got != answer || p.Origin() != origin {
		u.Errorf("got %d from %v, want %d from %v", got, p.Origin(), answer, origin)
	}
}

// build is one whole run that builds src.
func (u cacheUser) build(src compute.Source, origin compute.Origin, answer int32, opts ...cache.Option) {
	u.Helper()
	c := u.open(opts...)
	u.expect(c, must(c.Build(u.Context(), src))(u), origin, answer)
	check(u, c.Close())
}

// load is one whole run that loads ref.
func (u cacheUser) load(ref compute.Ref, origin compute.Origin, answer int32, opts ...cache.Option) {
	u.Helper()
	c := u.open(opts...)
	u.expect(c, must(c.Load(u.Context(), ref))(u), origin, answer)
	check(u, c.Close())
}

func (u cacheUser) stats() cache.Stats {
	u.Helper()
	return must(must(cache.Open(cache.Dir(u.dir)))(u).Stats(u.Context()))(u)
}

func saveFile(t testing.TB, path, text string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// transcript collects what a context logs.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *transcript) at(level slog.Level) compute.Option {
	return compute.WithLogger(slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{Level: level})))
}
