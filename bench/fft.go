package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/kernels"
)

func init() {
	suites["fft"] = suite{"an FFT's error beside SciPy's, and the time of a new length's first call", runFFT}
}

// usualFFTShapes have each kind of plan in both precisions; see [fftShape]. Small primes are where SciPy does best.
const usualFFTShapes = `c64-64of1024 c64-64of1000 c64-999of31 c64-999of37 c64-16of4099 c64-1of1048576 c64-1of100003 c64-1of256x256 f32-64of2048 f32-64of1001
	c128-64of1024 c128-64of1000 c128-999of31 c128-999of37 c128-16of4099 c128-1of262144 c128-1of100003 f64-64of2048 f64-999of37 f64-999of41`

var fftShapeName = regexp.MustCompile(`^(c64|c128|f32|f64)-[1-9]\d*of[1-9]\d*(x[1-9]\d*){0,2}$`)

func runFFT(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("fft", flag.ExitOnError)
	list := flags.String("shapes", usualFFTShapes, "the input's type, the batch and the shape of each transform, with spaces between")
	peers := peerFlags(flags)
	_ = flags.Parse(args)
	names := strings.Fields(*list)
	for _, name := range names {
		if !fftShapeName.MatchString(name) {
			return fmt.Errorf("%q is no shape such as c64-4of1080x1920", name)
		}
	}
	script, err := kernelPeerFiles.ReadFile("peers/fft_error.py")
	if err != nil {
		return err
	}
	judge, err := peers.python(ctx, string(script), "scipy")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "clkit-bench-")
	if err != nil {
		return err
	}
	defer removeScratch(dir)
	c, err := compute.NewContext(compute.WithCache(cache.Off))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()

	firstCalls := make([]time.Duration, len(names))
	for i, name := range names {
		record := recordFFT[float32, complex64]
		if fftShapeOf(name).double {
			record = recordFFT[float64, complex128]
		}
		r := &rig{ctx: ctx, c: c, memory: new(hostMemory)}
		firstCalls[i] = record(r, fftShapeOf(name), filepath.Join(dir, name))
		if r.close(); r.err != nil {
			return fmt.Errorf("%s: %w", name, r.err)
		}
	}
	errs, err := runJSON[[][2][2]float64](newCommand(ctx, append(append(judge, dir), names...)))
	if err != nil {
		return err
	}

	r := newReport("FFT errors and first calls", c.Device().String(), "shape", "forward", "/ SciPy's", "inverse", "/ SciPy's", "first call")
	var worst float64
	var slowest time.Duration
	for i, name := range names {
		cells := []string{name}
		for _, pair := range errs[i] {
			cells, worst = append(cells, fmt.Sprintf("%.2g", pair[0]), formatNumber(pair[0]/pair[1])+"×"), max(worst, pair[0]/pair[1])
		}
		r.row(append(cells, formatTime(firstCalls[i]))...)
		slowest = max(slowest, firstCalls[i])
	}
	r.ratio("the worst error / SciPy's", worst, atMost(3))
	r.figure("the slowest first call", slowest.Seconds(), " s", atMost(2).onlyIf(kindOf(c.Device()) == gpu))
	r.print()
	return nil
}

// recordFFT writes the files that peers/fft_error.py reads, and returns the time of the forward call.
func recordFFT[F kernels.Float, C kernels.ComplexElement](r *rig, s fftShape, path string) time.Duration {
	n, kept := s.last()
	in, out := s.parts*s.batch*s.n, 2*s.batch*s.n/n*kept
	// Every bit is random, or the first sums would be exact.
	x, y, z := tabulate(r, in, func(i int) F { return F(float64(mix(i))*0x1p-64 - 0.5) }), zeros[F](r, out), zeros[F](r, in)
	start := time.Now()
	if s.parts == 1 {
		r.failed(kernels.RFFT(r.ctx, asComplex[C](r, y), x, s.lengths))
	} else {
		r.failed(kernels.FFT(r.ctx, asComplex[C](r, y), asComplex[C](r, x), s.lengths))
	}
	elapsed := time.Since(start)
	if s.parts == 1 {
		r.failed(kernels.IRFFT(r.ctx, z, asComplex[C](r, y), s.lengths))
	} else {
		r.failed(kernels.IFFT(r.ctx, asComplex[C](r, z), asComplex[C](r, y), s.lengths))
	}
	for suffix, floats := range map[string][]F{".input": download(r, x, in), ".forward": download(r, y, out), ".inverse": download(r, z, in)} {
		r.failed(os.WriteFile(path+suffix, cl.Bytes(floats), 0o600))
	}
	return elapsed
}
