package s3_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cache/s3"
	"github.com/clkit/clkit/internal/s3test"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 1 && os.Getenv(envPrint) != "" || len(os.Args) > 1 && os.Args[1] == "print keys" {
		os.Exit(printKeys())
	}
	if os.Getenv("CLKIT_TEST_CHILD") != "" {
		if err := child(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "CLKIT_REMOTE") {
			_ = os.Unsetenv(name)
		}
	}
	testenv.Main(m, s3test.StopShared)
}

// longTimeout is a timeout that a busy machine does not reach.
var longTimeout = cache.RemoteTimeout(2 * time.Minute)

var (
	signer  = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	public  = signer.Public().(ed25519.PublicKey)
	signing = cache.SignWith(signer)
	trust   = cache.Trust(public)
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

// openStore opens url on the shared server as its writer, unless opts say otherwise.
func openStore(t testing.TB, url string, opts ...s3.Option) *s3.Store {
	t.Helper()
	server := s3test.Shared(t)
	own := []s3.Option{s3.Endpoint(server.Endpoint), s3.Credentials(server.Writer.ID, server.Writer.Secret, "")}
	store, err := s3.Open(url, append(own, opts...)...)
	ok(t, err)
	t.Cleanup(func() { ok(t, store.Close()) })
	return store
}

func proxy(t testing.TB, fault s3test.Fault) *s3test.Proxy {
	p := s3test.Shared(t).Proxy(fault)
	t.Cleanup(p.Close)
	return p
}

func openCache(t testing.TB, opts ...cache.Option) *cache.Cache {
	t.Helper()
	c, err := cache.Open(append([]cache.Option{cache.Dir(testenv.CacheDir(t)), longTimeout}, opts...)...)
	ok(t, err)
	t.Cleanup(func() { ok(t, c.Close()) })
	return c
}

func setEnv(t *testing.T, variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func device(name string) cache.Fingerprint {
	return cache.Fingerprint{Platform: "Test", Device: name, Driver: "1"}
}

func sample(deviceName string, n int) *cache.Entry {
	source := fmt.Appendf(nil, "source %d", n)
	e := &cache.Entry{Info: cache.Info{State: cache.Ready, Inputs: cache.Inputs{Source: sha256.Sum256(source), Fingerprint: device(deviceName)}}}
	e.SetPart(cache.PartBinary, fmt.Appendf(nil, "binary %d", n))
	return e
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *logBuffer) logger() *slog.Logger { return slog.New(slog.NewTextHandler(b, nil)) }
func (b *logBuffer) warnings() int        { return strings.Count(b.String(), "level=WARN") }
