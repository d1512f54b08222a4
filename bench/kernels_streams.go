package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// The cases that stream float32 through memory. Each counts the bytes that it must read and write.
func init() {
	torch := pythonPeer("PyTorch", "torch", "streams_torch.py")
	pyOpenCL := pythonPeer("PyOpenCL", "pyopencl", "streams_pyopencl.py")
	boost := boostPeer("streams_boost.cpp")
	add := func(name string, bytes int, ours streamTrial, onCPU bool, gpuTargets ...kernelTarget) {
		k := kernelCase{name: name, unit: "GB/s", work: func(n int) float64 { return float64(bytes * n) }, ours: ours.prepare}
		k.gpu = kernelPlan{gpuLengths, []*kernelPeer{copyPeer(bytes, deviceCopy), torch}, gpuTargets}
		if slices.ContainsFunc(gpuTargets, func(t kernelTarget) bool { return t.peers[0] == cubPeer.name }) {
			k.gpu.peers = append(k.gpu.peers, cubPeer)
		}
		k.cpu = kernelPlan{cpuLengths, []*kernelPeer{copyPeer(bytes, hostCopy), pyOpenCL, boost}, nil}
		if onCPU {
			k.cpu.targets = []kernelTarget{against(0.8, "copy"), against(1, pyOpenCL.name, boost.name)}
		}
		kernelCases = append(kernelCases, k)
	}
	add("saxpy", 12, saxpyTrial, true, against(0.9, "copy"), against(1, torch.name))
	add("sum", 4, sumTrial, true, against(0.9, "copy"), against(1, torch.name), against(1, cubPeer.name))
	add("dot", 8, dotTrial, false, against(0.9, "copy"), against(1, torch.name))
	add("scan", 8, scanTrial, true, against(1.1, torch.name), against(1, cubPeer.name))
	add("filter", 6, filterTrial, false, against(1.5, torch.name), against(1, cubPeer.name)) // keeps half
}

// copyPeer copies n elements, and gives the time in which it moves the case's bytes at that rate.
func copyPeer(bytes int, prepare trialMaker) *kernelPeer {
	whole := goPeer("copy", prepare)
	return &kernelPeer{whole.name, func(ctx context.Context, b *kernelBench, jobs []kernelJob) ([]time.Duration, error) {
		times, err := whole.measure(ctx, b, jobs)
		for i := range times {
			times[i] = times[i] * time.Duration(bytes) / 8
		}
		return times, err
	}}
}

// streamValues are drawn once, evenly from 0 to 1.
var streamValues []float32

// streamInputs returns two different runs of n values.
func streamInputs(n int) (x, y []float32) {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	streamValues = slices.Grow(streamValues, max(0, n+1-len(streamValues)))
	for len(streamValues) <= n {
		streamValues = append(streamValues, random.Float32())
	}
	return streamValues[:n], streamValues[1 : n+1]
}

// stream is a case's inputs, on the host and on the device. Results replace y.
type stream struct {
	hostX, hostY []float32
	x, y         *compute.Buffer[float32]
}

type streamTrial func(ctx context.Context, s stream) kernelTrial

func (trial streamTrial) prepare(ctx context.Context, c *compute.Context, n int) (kernelTrial, error) {
	var s stream
	var errX, errY error
	s.hostX, s.hostY = streamInputs(n)
	s.x, errX = compute.Upload(ctx, c, s.hostX)
	s.y, errY = compute.Upload(ctx, c, s.hostY)
	return trial(ctx, s), errors.Join(errX, errY)
}

// checkY compares the first n elements of y with what want gives for each index in turn.
// It reads them in pieces, since fresh memory for all of them takes longer than the rest.
func (s stream) checkY(ctx context.Context, n int, tolerance float64, want func(i int) float64) error {
	room := make([]float32, min(n, 1<<22))
	for start := 0; start < n; start += len(room) {
		got := room[:min(len(room), n-start)]
		piece, err := s.y.Slice(start, start+len(got))
		if err == nil {
			err = piece.Read(ctx, got)
		}
		if err != nil {
			return err
		}
		for i, v := range got {
			if w := want(start + i); !(math.Abs(float64(v)-w) <= tolerance*w) {
				return fmt.Errorf("element %d is %v, want %v", start+i, v, w)
			}
		}
	}
	return nil
}

// checkScratch judges what the calls have left in the pool. Small inputs need a fixed few kilobytes.
func (s stream) checkScratch() error {
	if used, data := s.x.Context().MemoryUse().Idle, int64(4*s.x.Len()); data >= 4<<20 && used*100 >= data {
		return fmt.Errorf("%d bytes of scratch memory are not under 1%% of %d", used, data)
	}
	return nil
}

func saxpyTrial(ctx context.Context, s stream) kernelTrial {
	call := func() error { return kernels.Map(ctx, s.y, "a*x + y", kernels.Args{"a": 2.0, "x": s.x, "y": s.y}) }
	return kernelTrial{call: call, check: func() error {
		return errors.Join(s.y.Write(ctx, s.hostY), call(),
			s.checkY(ctx, s.y.Len(), 1e-7, func(i int) float64 { return 2*float64(s.hostX[i]) + float64(s.hostY[i]) }))
	}}
}

func totalTrial(s stream, total func() (float32, error), term func(i int) float64) kernelTrial {
	var got float32
	return kernelTrial{
		call: func() (err error) { got, err = total(); return err },
		check: func() error {
			want := 0.0
			for i := range s.hostX {
				want += term(i)
			}
			if !(math.Abs(float64(got)-want) <= 1e-6*want) {
				return fmt.Errorf("got %v, want %v", got, want)
			}
			return s.checkScratch()
		},
	}
}

func sumTrial(ctx context.Context, s stream) kernelTrial {
	return totalTrial(s, func() (float32, error) { return kernels.Sum(ctx, s.x) },
		func(i int) float64 { return float64(s.hostX[i]) })
}

func dotTrial(ctx context.Context, s stream) kernelTrial {
	return totalTrial(s, func() (float32, error) { return kernels.Dot(ctx, s.x, s.y) },
		func(i int) float64 { return float64(s.hostX[i]) * float64(s.hostY[i]) })
}

func scanTrial(ctx context.Context, s stream) kernelTrial {
	return kernelTrial{
		call: func() error { return kernels.InclusiveScan(ctx, s.y, s.x, kernels.Add[float32]()) },
		check: func() error {
			total := 0.0
			return errors.Join(s.checkScratch(),
				s.checkY(ctx, s.y.Len(), 1e-5, func(i int) float64 { total += float64(s.hostX[i]); return total }))
		},
	}
}

func filterTrial(ctx context.Context, s stream) kernelTrial {
	var kept int
	return kernelTrial{
		call: func() (err error) {
			kept, err = kernels.Filter(ctx, s.y, s.x, "x > limit", kernels.Args{"limit": 0.5})
			return err
		},
		check: func() error {
			rest := s.hostX
			above := func(x float32) bool { return x > 0.5 }
			err := s.checkY(ctx, kept, 0, func(int) float64 {
				i := slices.IndexFunc(rest, above)
				if i < 0 {
					return math.NaN()
				}
				x := rest[i]
				rest = rest[i+1:]
				return float64(x)
			})
			if err == nil && slices.ContainsFunc(rest, above) {
				err = errors.New("too few are kept")
			}
			return err
		},
	}
}

var deviceCopy = streamTrial(func(ctx context.Context, s stream) kernelTrial {
	return kernelTrial{
		call:  func() error { return s.y.CopyFrom(context.WithoutCancel(ctx), s.x) }, // the cheapest wait
		check: func() error { return s.checkY(ctx, s.y.Len(), 0, func(i int) float64 { return float64(s.hostX[i]) }) },
	}
}).prepare

// hostCopy copies on all cores, which a driver's own copy may not.
func hostCopy(_ context.Context, _ *compute.Context, n int) (kernelTrial, error) {
	src, _ := streamInputs(n)
	dst := make([]float32, n)
	share := (n-1)/runtime.NumCPU() + 1
	return kernelTrial{
		call: func() error {
			var cores sync.WaitGroup
			for start := 0; start < n; start += share {
				cores.Go(func() { copy(dst[start:min(start+share, n)], src[start:]) })
			}
			cores.Wait()
			return nil
		},
		check: func() error {
			if !slices.Equal(dst, src) {
				return errors.New("wrong result")
			}
			return nil
		},
	}, nil
}
