package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
)

// envRole turns the test binary into one of the child processes in roles.
const envRole = "CLKIT_TEST_ROLE"

var roles = map[string]func(*Cache) error{}

func TestMain(m *testing.M) {
	if role := os.Getenv(envRole); role != "" {
		c, err := Open()
		if err == nil {
			err = errors.Join(roles[role](c), c.Close())
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	for _, name := range []string{envDir, envMode, envMax, envShared, envLayers, envTrustedKeys, envSigningKey, envAllowUnsigned, envUpload, envRemoteTimeout} {
		_ = os.Unsetenv(name)
	}
	// Fixed, so that a run is repeatable; -rapid.seed overrides it.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.steps", "12")); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func ok(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func wantErr(t failer, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Fatalf("got error %v, want one that wraps %q", err, target)
		}
	}
}

func wantText(t failer, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func equal[T comparable](t failer, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

// open returns a cache that logs nothing, in a directory that does not exist yet.
func open(t testing.TB, opts ...Option) *Cache {
	t.Helper()
	defaults := []Option{Dir(filepath.Join(t.TempDir(), "the cãche õ")), Logger(slog.New(slog.DiscardHandler))}
	c, err := Open(append(defaults, opts...)...)
	ok(t, err)
	t.Cleanup(func() { ok(t, c.Close()) })
	return c
}

// openSync returns a cache that evicts before Put returns, as a closed one does.
func openSync(t testing.TB, opts ...Option) *Cache {
	t.Helper()
	c := open(t, opts...)
	ok(t, c.Close())
	return c
}

type logBuffer struct{ bytes.Buffer }

func (b *logBuffer) option() Option { return Logger(slog.New(slog.NewTextHandler(b, nil))) }
func (b *logBuffer) warnings() int  { return strings.Count(b.String(), "level=WARN") }

func digestOf(s string) Digest { return sha256.Sum256([]byte(s)) }

func sampleInputs(n int) Inputs {
	return Inputs{
		Version: "12",
		Source:  digestOf("expanded"),
		Options: []string{fmt.Sprintf("-DTILE=%d", n), "-cl-mad-enable"},
		Fingerprint: Fingerprint{
			Platform: "NVIDIA CUDA", PlatformVersion: "OpenCL 3.0 CUDA 13",
			Device: "NVIDIA H200", DeviceVersion: "OpenCL 3.0 CUDA", Driver: "580.159",
			Traits:   map[string]string{"arch": "amd64", "extensions": "cl_khr_fp64 cl_khr_icd cl_khr_byte_addressable_store"},
			Settings: map[string]string{"FAST_MATH": "0"},
		},
		Files: []File{{"blur.cl", digestOf("main")}, {"common.h", digestOf("header")}},
	}
}

func sample(n int, state State) *Entry {
	e := &Entry{Info: Info{Label: "blur", Inputs: sampleInputs(n), State: state, Kernels: []string{"h", "v"}, CompileTime: time.Second}}
	e.SetPart(PartSource, []byte("kernel void h() {}\nkernel void v() {}\n"))
	if state != Pending {
		e.SetPart(PartBinary, sampleBinary(n))
	}
	return e
}

func sampleBinary(n int) []byte { return fmt.Appendf(nil, "binary %d", n) }
func sampleKey(n int) Key       { return sampleInputs(n).Key() }
func sampleRef(n int) Ref       { return Ref{"app/blur", "12", sampleInputs(n).Options} }

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func get(t failer, c *Cache, k Key) *Entry {
	t.Helper()
	e, err := c.Get(k)
	ok(t, err)
	return e
}

func part(t failer, e *Entry, p Part) string {
	t.Helper()
	data, err := e.Part(p)
	ok(t, err)
	return string(data)
}

// build stores and records sample n.
func build(t failer, c *Cache, n int) {
	t.Helper()
	ok(t, c.Put(sample(n, Binary)))
	ok(t, c.Record(sampleRef(n), sampleInputs(n)))
}

func read(t failer, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	ok(t, err)
	return data
}

func write(t failer, path string, data []byte) {
	t.Helper()
	ok(t, os.MkdirAll(filepath.Dir(path), 0o700))
	ok(t, os.WriteFile(path, data, 0o600))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func filesUnder(t failer, dir ...string) []string {
	t.Helper()
	var files []string
	ok(t, disk.IgnoreMissing(filepath.WalkDir(filepath.Join(dir...), func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files = append(files, path)
		}
		return err
	})))
	return files
}

// The layout of files, as docs/cache.md gives it.
const (
	formatVersion   = 1
	magicSize       = 8
	envelopeHead    = 12
	trailerSize     = 32
	signatureSize   = 148
	maxMetadataSize = 4 << 20
)

func seal(data []byte) []byte {
	sum := sha256.Sum256(data)
	return append(data, sum[:]...)
}

func recordID(r Ref, device Digest) format.Digest { return format.Ref(r).ID(device) }

func readLedger(c *Cache) (format.Ledger, error) {
	data, err := os.ReadFile(c.disk.LedgerPath())
	if err != nil {
		return format.Ledger{}, err
	}
	return format.DecodeLedger(data)
}

func resealed(data []byte) []byte { return seal(bytes.Clone(data[:len(data)-trailerSize])) }

// makeNewer rewrites a file as a later clkit might have written it.
func makeNewer(t failer, path string) []byte {
	t.Helper()
	data := binary.LittleEndian.AppendUint32(read(t, path)[:magicSize], formatVersion+1)
	data = seal(append(data, "a body of another shape"...))
	write(t, path, data)
	return data
}

func all(Info) bool { return true }

func touch(path string, now time.Time) error { return os.Chtimes(path, now, now) }
