package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"
)

// A kernelResult is a job's median times, ours first.
type kernelResult struct {
	kernelJob
	times []peerTime
}

type peerTime struct {
	peer *kernelPeer
	time time.Duration
}

// lead is a peer's time divided by ours, or 0 if it did not run.
func (r kernelResult) lead(peer *kernelPeer) float64 {
	for _, t := range r.times {
		if t.peer == peer {
			return ratio(t.time, r.times[0].time)
		}
	}
	return 0
}

func (k kernelCase) throughput(job kernelJob, elapsed time.Duration) float64 {
	return k.unit.work(job) / float64(elapsed.Nanoseconds())
}

func formatSize(n int) string {
	if n >= 1024 && n&(n-1) == 0 {
		return fmt.Sprintf("2^%d", bits.TrailingZeros(uint(n)))
	}
	return fmt.Sprint(n)
}

// Rows have fixed widths, since each is printed as soon as it is measured.
func printCells(label, size, call, rate, peers string) {
	_, _ = fmt.Fprintln(output, strings.TrimSpace(fmt.Sprintf("%-40s %10s %9s %16s  %s", label, size, call, rate, peers)))
}

func (b *kernelBench) printHeading() {
	_, _ = fmt.Fprintf(output, "%s on %s\n\n", b.name, b.device)
	printCells("case", "size", "median", ourselves.name, "peers: time / ours (time)")
}

func (b *kernelBench) printRow(k kernelCase, r kernelResult) {
	var peers []string
	for _, t := range r.times[1:] {
		cell := fmt.Sprintf("%s %s× (%s)", t.peer.name, formatNumber(r.lead(t.peer)), formatTime(t.time))
		if b.floorHolds(k, t.peer, r) && r.lead(t.peer) < t.peer.floor.worst {
			cell += " MISSED"
		}
		if peers = append(peers, cell); t.peer != alignedPeer {
			library, _, _ := strings.Cut(t.peer.name, " ")
			logRatio(b.name+" "+k.name, fmt.Sprint(r.variant, " of ", formatSize(r.n)), library, r.lead(t.peer))
		}
	}
	ours := r.times[0].time
	printCells(r.label(), formatSize(r.n), formatTime(ours), fmt.Sprintf("%.4g %s", k.throughput(r.kernelJob, ours), k.unit.name), strings.Join(peers, ", "))
}

func (b *kernelBench) floorHolds(k kernelCase, peer *kernelPeer, r kernelResult) bool {
	elements := r.n
	if k.variants[0].shape == square {
		elements *= r.n
	}
	return peer.floor.on&b.kind() != 0 && elements >= peer.floor.from && r.lead(peer) > 0
}

func (b *kernelBench) resultsOf(k kernelCase) []kernelResult {
	return slices.DeleteFunc(slices.Clone(b.results), func(r kernelResult) bool { return r.name != k.name })
}

// summary has a row for each case and each peer with a floor, and then the targets.
func (b *kernelBench) summary(cases []kernelCase) *report {
	r := newReport("\nsummary", b.device.String(), "case", "peer", "jobs", "geometric mean", "worst", "at")
	var peers []*kernelPeer
	for _, k := range cases {
		for _, peer := range k.peers {
			if !slices.Contains(peers, peer) {
				peers = append(peers, peer)
			}
		}
	}
	for _, peer := range append(peers, alignedPeer) {
		var all []kernelResult
		for _, k := range cases {
			own := slices.DeleteFunc(b.resultsOf(k), func(r kernelResult) bool { return !b.floorHolds(k, peer, r) })
			if all = append(all, own...); len(own) > 0 {
				mean, worst := spread(own, peer)
				r.row(k.name, peer.name, fmt.Sprint(len(own)), formatNumber(mean)+"×", formatNumber(worst.lead(peer))+"×",
					fmt.Sprint(worst.variant, " of ", formatSize(worst.n)))
			}
		}
		if len(all) > 0 {
			mean, worst := spread(all, peer)
			r.ratio(fmt.Sprintf("geometric mean of %d jobs / %s", len(all), peer.name), mean, atLeast(peer.floor.mean).onlyIf(peer.floor.mean > 0))
			r.ratio(fmt.Sprintf("the worst, %s of %s / %s", worst.label(), formatSize(worst.n), peer.name), worst.lead(peer), atLeast(peer.floor.worst))
		}
	}
	for _, k := range cases {
		b.judge(r, k)
	}
	missing := map[string]error{}
	for peer, runner := range b.runners {
		if runner.missing != nil {
			missing[peer.name] = runner.missing
		}
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		r.missing(name, missing[name])
	}
	return r
}

// spread returns the geometric mean of our leads over a peer, and the result with the least.
func spread(results []kernelResult, peer *kernelPeer) (mean float64, worst kernelResult) {
	for _, r := range results {
		mean += math.Log(r.lead(peer)) / float64(len(results))
	}
	return math.Exp(mean), slices.MinFunc(results, func(a, b kernelResult) int { return cmp.Compare(a.lead(peer), b.lead(peer)) })
}

// judge adds a case's ratios at the greatest size that ran. A target applies only at its own size, and if all its peers ran.
func (b *kernelBench) judge(r *report, k kernelCase) {
	results, greatest := b.resultsOf(k), 0
	for _, result := range results {
		greatest = max(greatest, result.n)
	}
	for _, result := range results {
		for _, want := range k.targets {
			ran := slices.DeleteFunc(slices.Clone(want.peers), func(p *kernelPeer) bool { return result.lead(p) == 0 })
			if result.n != greatest || want.on != b.kind() || len(ran) == 0 {
				continue
			}
			best := slices.MinFunc(ran, func(p, q *kernelPeer) int { return cmp.Compare(result.lead(p), result.lead(q)) })
			applies := result.n == slices.Max(k.sizes[b.kind()].usual) && len(ran) == len(want.peers)
			r.ratio(fmt.Sprintf("%s of %s / %s", result.label(), formatSize(result.n), best.name), result.lead(best), atLeast(want.ratio).onlyIf(applies))
		}
	}
}
