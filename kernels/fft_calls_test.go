package kernels

import (
	"bytes"
	"errors"
	"math"
	"math/cmplx"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

func TestFFTRefusesBadInput(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	data := slices.Repeat([]complex64{1i}, 24)
	whole, x := upload(t, c, data), upload(t, c, make([]float32, 12))
	z := func(lo, hi int) *compute.Buffer[complex64] { return must(whole.Slice(lo, hi))(t) }
	floats := must(compute.Cast[float32](z(1, 7)))(t)
	for text, err := range map[string]error{
		"dst has 12 elements, and src 11":        FFT(ctx, z(0, 12), z(12, 23), nil),
		"no whole number of transforms":          IFFT(ctx, z(0, 12), z(12, 24), []int{5}),
		"transforms of shape [3 0]":              FFT(ctx, z(0, 12), z(12, 24), []int{3, 0}),
		"src has 12 elements, which is no":       FFT(ctx, z(0, 12), z(12, 24), []int{math.MaxInt/2 + 2, 4, 3}),
		"negative length":                        FFT(ctx, z(0, 12), z(12, 24), []int{-3, -4}),
		"has 4 dimensions":                       FFT(ctx, z(0, 12), z(12, 24), []int{1, 2, 2, 3}),
		"has 0 dimensions":                       FFT(ctx, z(0, 12), z(12, 24), []int{}),
		"overlaps src without being":             FFT(ctx, z(0, 12), z(1, 13), nil),
		"dst needs 7 elements":                   RFFT(ctx, z(0, 12), x, nil),
		"src needs 8 elements":                   IRFFT(ctx, x, z(0, 7), []int{2, 6}),
		"without starting at the same byte":      RFFT(ctx, z(0, 7), floats, nil),
		"must hold complex64 and not complex128": RFFT(ctx, upload(t, c, make([]complex128, 7)), x, nil),
		"must hold complex128 and not complex64": IRFFT(ctx, upload(t, c, make([]float64, 12)), z(0, 7), nil),
		"do not apply":                           FFT(ctx, whole, whole, nil, Descending()),
	} {
		isInvalid(t, err, text)
	}
	wide := upload(t, c, []complex128{1, 2})
	if err := FFT(ctx, wide, wide, nil, withoutFloat64); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("without float64: %v", err)
	}
	if err := FFT(ctx, whole, nil, nil); !errors.Is(err, compute.ErrClosed) {
		t.Errorf("with no src: %v", err)
	}
	for _, shape := range [][]int{nil, {0}, {8}, {3, 0, 2}} {
		none := must(x.Slice(0, 0))(t)
		check(t, errors.Join(FFT(ctx, z(0, 0), z(0, 0), shape), RFFT(ctx, z(0, 0), none, shape), IRFFT(ctx, none, z(0, 0), shape)))
	}
	if !slices.Equal(must(whole.Download(ctx))(t), data) {
		t.Error("a call that had nothing to do wrote")
	}
}

// fftImpulses returns rows of 24 elements whose second is 1.
func fftImpulses(t *testing.T, c *compute.Context, rows int) *compute.Buffer[complex64] {
	return upload(t, c, slices.Repeat(append([]complex64{0, 1}, make([]complex64, 22)...), rows))
}

func holdsRootsOfUnity(t *testing.T, b *compute.Buffer[complex64], opts ...compute.TransferOption) {
	t.Helper()
	got, err := b.Download(t.Context(), opts...)
	for k, z := range got {
		if !(cmplx.Abs(complex128(z)-cmplx.Rect(1, -2*math.Pi*float64(k)/24)) < 1e-6) {
			t.Errorf("element %d is %v", k, z)
			return
		}
	}
	if err != nil {
		t.Error(err)
	}
}

func TestFFTKeepsTransformsApart(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		x := fftImpulses(t, c, 5)
		check(t, must(x.Slice(0, 24))(t).Fill(t.Context(), complex64(cmplx.NaN())))
		check(t, FFT(t.Context(), x, x, []int{24}, path))
		holdsRootsOfUnity(t, must(x.Slice(24, x.Len()))(t))
	})
}

func TestFFTOnSeveralQueuesWithoutWaiting(t *testing.T) {
	c := sharedContext(t)
	var callers sync.WaitGroup
	for range 2 {
		q := must(c.NewQueue())(t)
		t.Cleanup(func() { check(t, q.Close()) })
		for rows := range 2 {
			x := fftImpulses(t, c, 20+rows)
			check(t, c.Queue().Finish(t.Context()))
			callers.Go(func() {
				ctx, shape := t.Context(), []int{24}
				if err := errors.Join(FFT(ctx, x, x, shape, On(q), NoWait()), IFFT(ctx, x, x, shape, On(q), NoWait()), FFT(ctx, x, x, shape, On(q), NoWait())); err != nil {
					t.Error(err)
				}
				holdsRootsOfUnity(t, x, compute.On(q))
			})
		}
	}
	callers.Wait()
}

// The first call's table is never written, so the second must not take it as made.
func TestFFTAfterACancelledCall(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	q, x := must(c.NewQueue())(t), fftImpulses(t, c, 1)
	gate := must(cl.Context(c.Handle()).NewUserEvent())(t)
	check(t, FFT(ctx, x, x, nil, On(q), NoWait(), After(must(compute.WrapEvent(c, uintptr(gate)))(t))))
	check(t, errors.Join(gate.SetStatus(cl.OutOfResources), gate.Release()))
	_ = q.Finish(ctx) // it may report the cancelled commands
	check(t, FFT(ctx, x, x, nil, On(q)))
	holdsRootsOfUnity(t, x)
	check(t, q.Close())
}

func TestTablesAreKeptAndBounded(t *testing.T) {
	if testenv.Is(t, testenv.Oclgrind) {
		t.Skip("no kernel runs, and the simulator is slow to allocate")
	}
	c := testenv.Context(t, compute.WithCache(cache.Off))
	const size = 3 << 20
	fills := 0
	use := func(key int) {
		call := callWith(t, c)
		call.Table(key, algo.Byte, size, func(algo.Buffer) { fills++ })
		check(t, call.Finish())
	}
	for key := 1; key <= 30; key++ {
		use(0)
		use(key)
	}
	if held := c.MemoryUse().Buffers; fills != 31 || held > 33<<20 {
		t.Errorf("31 tables were filled %d times, and take %d bytes", fills, held)
	}
}

// A compile would count as a miss, and leave an entry. The batch and the direction are no part of a plan.
func TestFFTInASecondProcessCompilesNothing(t *testing.T) {
	const inChild = "CLKIT_TEST_FFT_FOLDER"
	ctx := t.Context()
	run := func(rows int, dir string, opts ...cache.Option) cache.Stats {
		c := testenv.Context(t, compute.WithCache(append(opts, cache.Dir(dir))...))
		x := fftImpulses(t, c, rows)
		if rows > 1 {
			check(t, errors.Join(IFFT(ctx, x, x, []int{24}), FFT(ctx, x, x, []int{24})))
		}
		check(t, FFT(ctx, x, x, []int{24}))
		holdsRootsOfUnity(t, x)
		check(t, c.Close())
		disk := must(cache.Open(cache.Dir(dir)))(t)
		defer func() { check(t, disk.Close()) }()
		return must(disk.Stats(ctx))(t)
	}
	if folder := os.Getenv(inChild); folder != "" {
		if stats := run(9, filepath.Join(folder, "cache")); stats.Entries != 1 || stats.Misses != 1 || stats.Hits != 1 {
			t.Errorf("with the first process's cache: %+v", stats)
		}
		if stats := run(9, testenv.CacheDir(t), cache.Bundle(os.DirFS(folder), "plans")); stats.Entries != 0 || stats.Misses != 0 {
			t.Errorf("with a bundle: %+v", stats)
		}
		return
	}

	folder := t.TempDir()
	run(1, filepath.Join(folder, "cache"))
	disk := must(cache.Open(cache.Dir(filepath.Join(folder, "cache"))))(t)
	var bundle bytes.Buffer
	exported := must(disk.Export(ctx, &bundle, func(info cache.Info) bool { return info.Label == "FFT: rows of 24, float32" }))(t)
	check(t, errors.Join(disk.Close(), os.WriteFile(filepath.Join(folder, "plans"), bundle.Bytes(), 0o600)))
	if exported.Entries != 1 {
		t.Fatalf("the bundle should hold one finished plan: %+v", exported)
	}
	child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	child.Env = append(os.Environ(), inChild+"="+folder)
	if out, err := child.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS")) {
		t.Errorf("%v\n%s", err, out)
	}
}
