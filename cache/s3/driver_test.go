package s3_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cache/s3"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/s3test"
	"github.com/clkit/clkit/internal/testenv"
)

var (
	answer    = compute.Source{Name: "test/answer", Version: "1", Options: []string{"-D", "N=6"}, Code: "kernel void answer(global int *x) { *x = N * 7; }"}
	answerRef = compute.Ref{Name: answer.Name, Version: answer.Version, Options: answer.Options}
)

// runAnswer checks the program's result and returns its origin.
func runAnswer(ctx context.Context, c *compute.Context, p *compute.Program) (string, error) {
	k, kernelErr := p.Kernel("answer")
	x, bufferErr := compute.NewBuffer[int32](c, 1)
	if err := errors.Join(kernelErr, bufferErr); err != nil {
		return "", err
	}
	if err := k.Run(ctx, compute.Grid(1), x); err != nil {
		return "", err
	}
	got, err := x.Download(ctx)
	if err == nil && got[0] != 42 {
		err = fmt.Errorf("the kernel wrote %d", got[0])
	}
	return p.Origin().String(), err
}

// machine returns a context with an empty cache, unless opts name another.
func machine(t *testing.T, opts ...cache.Option) *compute.Context {
	return testenv.Context(t, compute.WithCache(append([]cache.Option{longTimeout}, opts...)...))
}

func wantOrigin(t *testing.T, c *compute.Context, call, want string) *compute.Program {
	t.Helper()
	p, err := obtain(t.Context(), c, call)
	ok(t, err)
	origin, err := runAnswer(t.Context(), c, p)
	ok(t, err)
	equal(t, "the origin after "+call, origin, want)
	return p
}

func obtain(ctx context.Context, c *compute.Context, call string) (*compute.Program, error) {
	if call == "Load" {
		return c.Load(ctx, answerRef)
	}
	return c.Build(ctx, answer)
}

func exported(t *testing.T, dir string, opts ...cache.Option) []byte {
	var b bytes.Buffer
	_, err := openCache(t, append(opts, cache.Dir(dir), signing)...).Export(t.Context(), &b, nil)
	ok(t, err)
	return b.Bytes()
}

func bundle(data []byte) cache.Option { return cache.Bundle(fstest.MapFS{"b": {Data: data}}, "b") }

func TestDriverBundlesAndLayers(t *testing.T) {
	builder := machine(t)
	ok(t, wantOrigin(t, builder, "Build", "compiled").Store(t.Context()))
	dir := builder.Cache().Dir()
	full, bare := exported(t, dir), exported(t, dir, cache.OmitSource())

	wantOrigin(t, machine(t, bundle(full), trust), "Build", "bundle")
	wantOrigin(t, machine(t, cache.Layer(dir)), "Load", "disk")
	for _, mode := range []cache.Mode{cache.On, cache.Off, cache.Refresh} {
		wantOrigin(t, machine(t, bundle(bare), trust, mode), "Load", "bundle")
	}

	altered := bytes.Clone(full)
	altered[len(altered)/4] ^= 1
	c := machine(t, bundle(altered), trust, cache.Logger(new(logBuffer).logger()))
	_, err := c.Load(t.Context(), answerRef)
	wantText(t, err, "altered")

	// The same entry, as if another device had built it.
	keys, err := builder.Keys(answer)
	ok(t, err)
	e, err := builder.Cache().Get(keys[0])
	ok(t, err)
	e.Inputs.Fingerprint.Device = "Another device"
	foreign := openCache(t)
	ok(t, foreign.Put(e))
	ok(t, foreign.Record(cache.Ref{Name: answer.Name, Version: answer.Version, Options: e.Inputs.Options}, e.Inputs))
	wantOrigin(t, machine(t, bundle(exported(t, foreign.Dir()))), "Load", "compiled")
	_, err = machine(t, bundle(exported(t, foreign.Dir(), cache.OmitSource()))).Load(t.Context(), answerRef)
	if wantText(t, err, "the bundles cover Another device"); !errors.Is(err, compute.ErrNotFound) {
		t.Errorf("%v is not ErrNotFound", err)
	}
}

func TestDriverRemote(t *testing.T) {
	url := s3test.NewURL()
	remote := cache.Remote(openStore(t, url))
	builder := machine(t, remote, signing)
	ok(t, wantOrigin(t, builder, "Build", "compiled").Store(t.Context()))
	ok(t, builder.Close())
	for _, call := range []string{"Build", "Load"} {
		c := machine(t, remote, trust)
		wantOrigin(t, c, call, "remote")
		wantOrigin(t, machine(t, cache.Dir(c.Cache().Dir())), "Load", "disk")
	}

	var log logBuffer
	dead := cache.Remote(openStore(t, url, s3.Endpoint(proxy(t, s3test.Hang).Endpoint)))
	c := machine(t, dead, signing, cache.RemoteTimeout(200*time.Millisecond), cache.Logger(log.logger()))
	wantOrigin(t, c, "Build", "compiled")
	ok(t, c.Close())
	equal(t, "warnings", log.warnings(), 1)
}

// child calls Build or Load on each device that a pattern matches, and prints the origins.
func child(args []string) error {
	ctx := context.Background()
	for _, pattern := range args[1:] {
		d, err := devices.Best(devices.Matching(pattern))
		if err != nil {
			return err
		}
		c, err := compute.NewContext(compute.WithDevices(d), compute.WithCache(s3.FromEnv(), longTimeout))
		if err != nil {
			return err
		}
		p, err := obtain(ctx, c, args[0])
		if err != nil {
			return err
		}
		origin, err := runAnswer(ctx, c, p)
		if origin == "compiled" {
			err = errors.Join(err, p.Store(ctx))
		}
		if err := errors.Join(err, c.Close()); err != nil {
			return err
		}
		fmt.Println(origin)
	}
	return nil
}

func runChild(t *testing.T, env []string, want string, args ...string) error {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(append(os.Environ(), "CLKIT_TEST_CHILD=1", "GORACE=atexit_sleep_ms=0", "CLKIT_CACHE_DIR="+testenv.CacheDir(t)), env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if got := strings.Join(strings.Fields(string(out)), " "); err != nil || got != want {
		return errors.Join(err, fmt.Errorf("the origins are %q, want %q\n%s", got, want, &stderr))
	}
	return nil
}

func TestDriverOneBundleForTwoDevices(t *testing.T) {
	if !strings.Contains(compute.Fingerprint(testenv.Device(t)).PlatformVersion, "PoCL 3") {
		t.Skip("PoCL 3 gives one processor two devices")
	}
	const both = "POCL_DEVICES=pthread basic"
	dir, file := testenv.CacheDir(t), filepath.Join(t.TempDir(), "bundle")
	ok(t, runChild(t, []string{both, "CLKIT_CACHE_DIR=" + dir}, "compiled compiled", "Build", "pthread", "basic"))
	ok(t, os.WriteFile(file, exported(t, dir, cache.OmitSource()), 0o600))
	ok(t, runChild(t, []string{both, "CLKIT_LAYERS=" + file, "POCL_CACHE_DIR=" + t.TempDir()}, "bundle bundle", "Load", "pthread", "basic"))
}

func TestDriverManyProcessesAfterOnePush(t *testing.T) {
	if !testenv.Is(t, testenv.Intel) || testing.Short() {
		t.Skip("starts 32 processes; one driver is enough")
	}
	url, keyFile := s3test.NewURL(), filepath.Join(t.TempDir(), "fleet.pub")
	ok(t, os.WriteFile(keyFile, cache.EncodePublicKey(public), 0o600))
	builder := machine(t, cache.Remote(openStore(t, url)), signing, cache.NoUpload())
	ok(t, wantOrigin(t, builder, "Build", "compiled").Store(t.Context()))
	_, err := builder.Cache().Push(t.Context(), nil)
	ok(t, err)

	env, index := append(s3test.Shared(t).Env(url), "CLKIT_TRUSTED_KEYS="+keyFile), testenv.Device(t).Index()
	var group errgroup.Group
	for n := range 32 {
		group.Go(func() error { return runChild(t, env, "remote", []string{"Build", "Load"}[n%2], index) })
	}
	ok(t, group.Wait())
}
