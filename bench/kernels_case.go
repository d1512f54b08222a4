package main

import (
	"slices"
	"strings"

	"github.com/clkit/clkit/devices"
)

// A kernelCase is one algorithm, with its inputs, peers and targets.
type kernelCase struct {
	name     string
	unit     kernelUnit
	ours     trialMaker
	sizes    sizing
	variants []variant // the usual one first
	peers    []*kernelPeer
	targets  []kernelTarget
}

// kernelCases is filled by each family's init function.
var kernelCases []kernelCase

func addCases(cases ...kernelCase) { kernelCases = append(kernelCases, cases...) }

// A kernelUnit counts 1e9 of work a second.
type kernelUnit struct {
	name string
	work func(job kernelJob) float64 // in one call
}

// bytesEach is the unit of a case that must read and write so many bytes for each element.
func bytesEach(bytes float64) kernelUnit {
	return kernelUnit{"GB/s", func(job kernelJob) float64 { return bytes * float64(job.n) }}
}

var keysEach = kernelUnit{"Gkeys/s", func(job kernelJob) float64 { return float64(job.n) }}

type deviceKind int

const (
	gpu deviceKind = 1 << iota
	cpu
)

func kindOf(d *devices.Device) deviceKind {
	if d.Type() == devices.CPU {
		return cpu
	}
	return gpu
}

// A sizing has, for each kind of device, the sizes of the usual variant and those of the others.
type sizing map[deviceKind]struct{ usual, others []int }

// lengths is the sizing of algorithms on one-dimensional data.
var lengths = sizing{
	gpu: {[]int{1 << 10, 1 << 12, 20_000, 1 << 16, 300_000, 1 << 20, 5_000_000, 1 << 24, 50_000_000, 1 << 28}, []int{20_000, 1 << 20, 50_000_000}},
	cpu: {[]int{1 << 12, 1 << 16, 1 << 20, 3_000_000, 1 << 24}, []int{3_000_000}},
}

// shapesOnly is the sizing of a case whose variants' shapes say all, on one kind of device. Its size is always 1.
func shapesOnly(on deviceKind) sizing {
	return sizing{on: {[]int{1}, []int{1}}}
}

// slowLengths is for work on which a peer takes too long at the greatest lengths, or which it refuses there.
var slowLengths = sizing{
	gpu: {[]int{1 << 10, 20_000, 1 << 20, 5_000_000, 1 << 24}, []int{20_000, 5_000_000}},
	cpu: {[]int{1 << 16, 1 << 20, 3_000_000}, []int{3_000_000}},
}

// A variant is a kind of input. kernels_data.go says what the names mean.
type variant struct {
	data, shape string
	unaligned   bool // every buffer starts one element into its memory
}

var (
	uniformData = variants("uniform")
	everyData   = variants("uniform", "sorted", "constant", "skewed")
)

// variants reads names of the form DATA, or SHAPE/DATA.
func variants(names ...string) []variant {
	list := make([]variant, len(names))
	for i, name := range names {
		list[i] = variant{data: name, shape: "whole"}
		if shape, data, ok := strings.Cut(name, "/"); ok {
			list[i] = variant{data: data, shape: shape}
		}
	}
	return list
}

// A kernelJob is a case on one input.
type kernelJob struct {
	name string
	variant
	n int
}

func (v variant) String() string {
	name := strings.TrimPrefix(v.shape+"/"+v.data, "whole/")
	if v.unaligned {
		name += "/unaligned"
	}
	return name
}

func (job kernelJob) label() string { return job.name + ":" + job.String() }

// jobs lists each variant at its sizes, or at the given ones, and then the usual variant unaligned.
func (k kernelCase) jobs(on deviceKind, given []int) []kernelJob {
	own, runs := k.sizes[on]
	if slices.Equal(own.usual, []int{1}) {
		given = nil
	}
	if !runs {
		return nil
	}
	unaligned := k.variants[0]
	unaligned.unaligned = true
	var jobs []kernelJob
	for i, v := range append(slices.Clone(k.variants), unaligned) {
		sizes := own.others
		if given != nil {
			sizes = given
		} else if i == 0 {
			sizes = own.usual
		}
		for _, n := range sizes {
			if v.shape != square || n <= greatestSide {
				jobs = append(jobs, kernelJob{k.name, v, n})
			}
		}
	}
	return jobs
}

// A kernelTarget asks for ratio times the throughput of the best of the peers, at a case's greatest size.
// For targets that hold at every size, see kernelPeer.
type kernelTarget struct {
	on    deviceKind
	ratio float64
	peers []*kernelPeer
}

func onGPU(ratio float64, peers ...*kernelPeer) kernelTarget { return kernelTarget{gpu, ratio, peers} }
func onCPU(ratio float64, peers ...*kernelPeer) kernelTarget { return kernelTarget{cpu, ratio, peers} }

func versus(peers ...*kernelPeer) []*kernelPeer    { return peers }
func goals(targets ...kernelTarget) []kernelTarget { return targets }
