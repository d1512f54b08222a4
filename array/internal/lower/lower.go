// Package lower turns a kernel of a plan into OpenCL C, and the numbers to launch it with.
//
// The text depends on the formula, its types, and which strides are 0 or 1. Lengths,
// offsets and constants are arguments. space.go orders the axes, geometry.go shares them
// out among work-items, and writer.go writes the loops, with the macros of loops.h. steps.go
// writes the innermost one, and decides which values outlast it.
package lower

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/clkit/clkit/array/internal/schedule"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/algo"
)

// KernelName is that of every program's one kernel.
const KernelName = "fused"

// A Device is what the code is shaped for.
type Device struct {
	algo.Target
	// onCPU gives each work-item long loops over vectors. Otherwise it has a few scalars.
	onCPU   bool
	options string
}

// DeviceFor asks the driver for the rest.
func DeviceFor(t algo.Target) Device {
	const singleFPConfig, roundsDivisions = 0x101B, 1 << 7
	d := Device{Target: t, onCPU: t.Path == algo.CPUPath && !t.Features.ShortLoops}
	if config, _ := devices.Info[uint64](t.Device, singleFPConfig); config&roundsDivisions != 0 {
		d.options = "-cl-fp32-correctly-rounded-divide-sqrt"
	}
	return d
}

// LongRow is the most elements of a row that stay in a core's cache, or in a work-group's registers.
func (d Device) LongRow() int {
	if d.onCPU {
		return 1 << 16
	}
	return d.largestGroup() * mostGPUSteps
}

// A Kernel is ready to launch. Its arguments are those of a launch, the numbers in vectors
// of eight, the buffers, memory for partial results if it has Partials, and the checks.
type Kernel struct {
	Program algo.Program
	// Launches has two if the rows are split. The second then combines the partial results of the first.
	Launches []Launch
	Numbers  []int64
	Patches  []Patch
	Buffers  []int
	// Partials is set if the program can split rows. This kernel needs PartialBytes for that.
	Partials     bool
	PartialBytes int
	Checks       []*schedule.Value
}

// A Launch has the first two arguments.
type Launch struct {
	Grid         compute.Range
	Lengths, Cut algo.Value
}

// A Patch adds to one of the numbers what only a particular tape has.
type Patch struct {
	Number int
	Source Source
	Index  int // of a buffer, or of a constant's entry
	Unit   int // the bytes in which a buffer is measured
}

// A Source is what a patch adds.
type Source int

// The sources.
const (
	BufferBase Source = iota
	BufferLength
	ConstantBits
)

// VectorLength is how many numbers are one argument.
const VectorLength = 8

// New lowers a kernel that has at least one position.
func New(d Device, k *schedule.Kernel) *Kernel {
	s := newSpace(d, k)
	g := newGeometry(d, s)
	w := newWriter(d, s, g)
	out := w.kernel()
	out.Program.Label = "array: " + Summary(k)
	out.Numbers = append(out.Numbers, make([]int64, -len(out.Numbers)&(VectorLength-1))...)
	for _, c := range g.cuts {
		out.Launches = append(out.Launches, Launch{
			Grid:    compute.Grid(c.groups * g.group).Local(g.group),
			Lengths: encode([]int64{int64(c.length), int64(s.rows), int64(c.lines), int64(c.chunk), int64(c.turns), int64(c.splits), int64(c.slice), int64(g.partials)}),
			Cut:     encode([]int32{log2(c.width), log2(c.team), int32(c.blocks), int32(c.phase), int32(flag(c.quads)), int32(c.interleaved), 0, 0}),
		})
	}
	return out
}

func encode[T int32 | int64](numbers []T) algo.Value {
	bytes, _ := binary.Append(nil, binary.NativeEndian, numbers) // which fails only for other types
	return bytes
}

// Summary lists a kernel's arithmetic.
func Summary(k *schedule.Kernel) string {
	const most = 16
	var ops []string
	for _, v := range k.Values {
		if v.Cost() > 0 && v.Op != schedule.RoundToHalf {
			ops = append(ops, string(v.Op))
		}
	}
	if ops = slices.Compact(ops); len(ops) == 0 {
		return "copy"
	} else if len(ops) > most {
		ops = append(ops[:most], "...")
	}
	return strings.Join(ops, " ")
}
