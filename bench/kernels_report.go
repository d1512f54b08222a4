package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
)

// throughput is in the case's unit, and 0 for a job that did not run.
func (b *kernelBench) throughput(k kernelCase, who string, job kernelJob) float64 {
	if elapsed, ok := b.times[who][job]; ok {
		return k.work(job.n) / float64(elapsed.Nanoseconds())
	}
	return 0
}

// runners names those who ran a case, ourselves first.
func (b *kernelBench) runners(k kernelCase) []string {
	names := []string{ourName}
	for _, peer := range b.plan(k).peers {
		if b.throughput(k, peer.name, b.jobs(k)[0]) > 0 {
			names = append(names, peer.name)
		}
	}
	return names
}

func (b *kernelBench) table() *report {
	r := newReport("kernels", b.device.String(), "case", "size", "median call", ourName, "peers, in the same unit")
	for _, k := range b.cases {
		for _, job := range b.jobs(k) {
			var peers []string
			for _, who := range b.runners(k)[1:] {
				peers = append(peers, fmt.Sprintf("%s %.4g", who, b.throughput(k, who, job)))
			}
			r.row(k.name, fmt.Sprint(job.n), formatTime(b.times[ourName][job]),
				fmt.Sprintf("%.4g %s", b.throughput(k, ourName, job), k.unit), strings.Join(peers, ", "))
		}
		if jobs := b.jobs(k); len(jobs) > 0 {
			b.judge(r, k, jobs[len(jobs)-1])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.missing)) {
		r.missing(name, b.missing[name])
	}
	return r
}

// judge adds a job's ratios. A target applies only at its size, and if all its peers ran.
func (b *kernelBench) judge(r *report, k kernelCase, job kernelJob) {
	plan := b.plan(k)
	for _, want := range plan.targets {
		best, rival, applies := 0.0, "", job.n == plan.sizes[len(plan.sizes)-1]
		for _, who := range want.peers {
			rate := b.throughput(k, who, job)
			applies = applies && rate > 0
			if rate > best {
				best, rival = rate, who
			}
		}
		if best > 0 {
			r.ratio(fmt.Sprintf("%s of %d / %s", k.name, job.n, rival), b.throughput(k, ourName, job)/best,
				atLeast(want.ratio).onlyIf(applies))
		}
	}
}

// benchstat is the results in the format of Go's benchmarks. Compare with `benchstat -col /by`.
func (b *kernelBench) benchstat() string {
	var s strings.Builder
	fmt.Fprintf(&s, "device: %s\nplatform: %s\n", b.device.Name(), b.device.Platform().Name())
	word := strings.NewReplacer(" ", "_", "/", "_").Replace
	for _, k := range b.cases {
		for _, who := range b.runners(k) {
			for _, job := range b.jobs(k) {
				fmt.Fprintf(&s, "BenchmarkKernels/case=%s/n=%d/by=%s 1 %d ns/op %.4g %s\n", word(k.name), job.n, word(who),
					b.times[who][job].Nanoseconds(), b.throughput(k, who, job), strings.ReplaceAll(k.unit, " ", ""))
			}
		}
	}
	return s.String()
}

func (b *kernelBench) plot(k kernelCase, path string) error {
	p := plot.New()
	p.Title.Text = fmt.Sprintf("%s: %s, %s", k.name, b.device.Name(), b.device.Platform().Name())
	p.X.Label.Text, p.Y.Label.Text = "size", k.unit
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	p.Legend.Top, p.Legend.Left = true, true
	var lines []any
	for _, who := range b.runners(k) {
		var points plotter.XYs
		for _, job := range b.jobs(k) {
			points = append(points, plotter.XY{X: float64(job.n), Y: b.throughput(k, who, job)})
		}
		lines = append(lines, who, points)
	}
	if err := plotutil.AddLinePoints(p, lines...); err != nil {
		return err
	}
	p.X.Min, p.X.Max, p.Y.Min = p.X.Min/1.5, p.X.Max*1.5, 0
	return p.Save(16*vg.Centimeter, 10*vg.Centimeter, path)
}

func (b *kernelBench) save(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	err := os.WriteFile(filepath.Join(dir, "kernels.txt"), []byte(b.benchstat()), 0o644)
	for _, k := range b.cases {
		err = errors.Join(err, b.plot(k, filepath.Join(dir, "kernels-"+k.name+".png")))
	}
	return err
}
