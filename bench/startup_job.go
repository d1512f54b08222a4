package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
)

// Every contender applies basic.cl's exposure kernel to one RGBA picture. It
// subtracts and then multiplies, so all drivers owe Go's result bit for bit.
const (
	startupKernel         = "exposure"
	startupSide           = 256
	startupBlack  float32 = 0.0625
	startupScale  float32 = 1.7
)

// startupSmall is a program of one kernel that does the same job.
const startupSmall = `
kernel void exposure(read_only image2d_t picture, write_only image2d_t brighter, int columns, int rows, float black, float scale) {
	int2 at = (int2)(get_global_id(0), get_global_id(1));
	if (all(at < (int2)(columns, rows))) {
		float4 color = read_imagef(picture, at);
		write_imagef(brighter, at, (float4)((color.xyz - black) * scale, color.w));
	}
}
`

// A startupJob is what one fresh process does.
type startupJob struct {
	Mode         startupMode
	File         string // the source or binary
	Include      string
	Pixels, Want string // files of float32
}

type startupMode string

const (
	startupBuild      startupMode = "build"
	startupStore      startupMode = "store" // then Program.Store
	startupAgain      startupMode = "again" // then Build again
	startupBareSource startupMode = "source"
	startupBareBinary startupMode = "binary"
)

// peerArguments spells the job for the programs in peers/.
func (j startupJob) peerArguments(d *devices.Device) []string {
	return append(peerDevice(d), j.File, j.Include, j.Pixels, j.Want,
		strconv.Itoa(startupSide), fmt.Sprint(startupBlack), fmt.Sprint(startupScale))
}

// A startupResult is what the process prints. Build and First start once the context and its queue exist.
type startupResult struct {
	Build, First time.Duration
	Launch       time.Duration // clkit's first Run alone
	Again        time.Duration // a later Build
	AgainCalls   int64         // the driver calls of all later Builds
	Origin       string
	Version      string        // a peer's
	Process      time.Duration // from start to exit, set by the parent
}

// writePictures saves a noisy gradient, and Go's result for it.
func (j startupJob) writePictures() error {
	random := rand.New(rand.NewPCG(1, 2))
	var pixels, want []float32
	for i := range startupSide * startupSide {
		x, y := float32(i%startupSide)/startupSide, float32(i/startupSide)/startupSide
		for _, level := range []float32{x, y, 1 - x*y} {
			level = 0.9*level + 0.1*random.Float32()
			pixels, want = append(pixels, level), append(want, (level-startupBlack)*startupScale)
		}
		pixels, want = append(pixels, 1), append(want, 1)
	}
	return errors.Join(os.WriteFile(j.Pixels, cl.Bytes(pixels), 0o600), os.WriteFile(j.Want, cl.Bytes(want), 0o600))
}

type startupPictures struct{ pixels, want, got []byte }

func (p startupPictures) check() error {
	if bytes.Equal(p.got, p.want) {
		return nil
	}
	got, want := cl.Elements[uint32](p.got), cl.Elements[uint32](p.want)
	i := 0
	for got[i] == want[i] {
		i++
	}
	return fmt.Errorf("sample %d of the picture is %v, but Go's is %v", i, math.Float32frombits(got[i]), math.Float32frombits(want[i]))
}

func init() { suites["startup-job"] = suite{run: runStartupJob} }

func runStartupJob(ctx context.Context, args []string) error {
	var job startupJob
	if err := json.Unmarshal([]byte(args[0]), &job); err != nil {
		return err
	}
	pixels, pixelsErr := os.ReadFile(job.Pixels)
	want, wantErr := os.ReadFile(job.Want)
	if err := errors.Join(pixelsErr, wantErr); err != nil {
		return err
	}
	pictures := startupPictures{pixels, want, bytes.Repeat([]byte{0xff}, len(want))}
	var result startupResult
	var err error
	if job.Mode == startupBareSource || job.Mode == startupBareBinary {
		result, err = job.runBare(pictures)
	} else {
		result, err = job.runClkit(ctx, pictures)
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(output).Encode(result)
}

func (j startupJob) runClkit(ctx context.Context, pictures startupPictures) (result startupResult, err error) {
	c, err := compute.NewContext()
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	source := corpusSource(j.File, j.Include)

	start := time.Now()
	program, err := c.Build(ctx, source)
	if err != nil {
		return result, err
	}
	result.Build = time.Since(start)
	kernel, kernelErr := program.Kernel(startupKernel)
	in, inErr := compute.NewImage2D[float32](c, compute.RGBA, startupSide, startupSide, compute.Uninitialized())
	out, outErr := compute.NewImage2D[float32](c, compute.RGBA, startupSide, startupSide, compute.Uninitialized())
	if err := errors.Join(kernelErr, inErr, outErr); err != nil {
		return result, err
	}
	if err := in.Write(ctx, cl.Elements[float32](pictures.pixels)); err != nil {
		return result, err
	}
	result.Launch, err = timed(1, func() error {
		return kernel.Run(ctx, compute.Grid(startupSide, startupSide), in, out, startupSide, startupSide, startupBlack, startupScale)
	})
	if err := errors.Join(err, out.Read(ctx, cl.Elements[float32](pictures.got)), pictures.check()); err != nil {
		return result, err
	}
	result.First, result.Origin = time.Since(start), program.Origin().String()

	switch j.Mode {
	case startupStore:
		err = program.Store(ctx)
	case startupAgain:
		result.Again, result.AgainCalls, err = startupBuildAgain(ctx, c, source)
	}
	return result, errors.Join(err, in.Close(), out.Close(), kernel.Close(), program.Close())
}

func startupBuildAgain(ctx context.Context, c *compute.Context, source compute.Source) (took time.Duration, calls int64, err error) {
	before := cl.Calls()
	medians, err := alternate(ctx, 21, func() (time.Duration, error) {
		return timed(1, func() error {
			program, err := c.Build(ctx, source)
			return errors.Join(err, program.Close())
		})
	})
	if err != nil {
		return 0, 0, err
	}
	return medians[0], cl.Calls() - before, nil
}
