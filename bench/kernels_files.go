package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
)

func (b *kernelBench) save(dir string, cases []kernelCase) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	err := os.WriteFile(filepath.Join(dir, "kernels.txt"), []byte(b.benchstat(cases)), 0o644)
	for _, k := range cases {
		err = errors.Join(err, b.plot(k, filepath.Join(dir, "kernels-"+k.name+".png")))
	}
	return err
}

// benchstat is the results in the format of Go's benchmarks. Compare with `benchstat -col /by`.
func (b *kernelBench) benchstat(cases []kernelCase) string {
	var s strings.Builder
	fmt.Fprintf(&s, "device: %s\nplatform: %s\n", b.device.Name(), b.device.Platform().Name())
	word := strings.NewReplacer(" ", "_", "/", "_").Replace
	for _, k := range cases {
		for _, r := range b.resultsOf(k) {
			name := r.label()
			if r.variant == k.variants[0] {
				name = k.name
			}
			for _, t := range r.times {
				fmt.Fprintf(&s, "BenchmarkKernels/case=%s/n=%d/by=%s 1 %d ns/op %.4g %s\n", word(name), r.n, word(t.peer.name),
					t.time.Nanoseconds(), k.throughput(r.kernelJob, t.time), k.unit.name)
			}
		}
	}
	return s.String()
}

// plot draws a case's usual variant, if that ran.
func (b *kernelBench) plot(k kernelCase, path string) error {
	points := map[*kernelPeer]plotter.XYs{}
	for _, r := range b.resultsOf(k) {
		for _, t := range r.times {
			if r.variant == k.variants[0] {
				points[t.peer] = append(points[t.peer], plotter.XY{X: float64(r.n), Y: k.throughput(r.kernelJob, t.time)})
			}
		}
	}
	var lines []any
	for _, peer := range append(versus(ourselves), k.peers...) {
		if points[peer] != nil {
			lines = append(lines, peer.name, points[peer])
		}
	}
	if lines == nil {
		return nil
	}
	p := plot.New()
	p.Title.Text = fmt.Sprintf("%s: %s, %s", k.name, b.device.Name(), b.device.Platform().Name())
	p.X.Label.Text, p.Y.Label.Text = "size", k.unit.name
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	p.Legend.Top, p.Legend.Left = true, true
	if err := plotutil.AddLinePoints(p, lines...); err != nil {
		return err
	}
	p.X.Min, p.X.Max, p.Y.Min = p.X.Min/1.5, p.X.Max*1.5, 0
	return p.Save(16*vg.Centimeter, 10*vg.Centimeter, path)
}
