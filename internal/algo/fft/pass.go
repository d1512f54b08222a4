package fft

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// A machine is all that a plan knows of the device and the precision.
type machine struct {
	float   codegen.Scalar
	longest int // the most complex numbers of one line that a pass can hold

	lanes int // of a vector on a CPU, and 0 on a GPU

	group, localBytes int // a GPU's limits
}

func machineOf(c *algo.Call, float codegen.Scalar) machine {
	// One work-item's share of a CPU's pass would outlast short loops.
	if c.Path == algo.CPUPath && !c.Features.ShortLoops {
		return cpuMachine(c, float)
	}
	return gpuMachine(c.Target, float)
}

// A form is what a pass reads and writes.
type form int

const (
	complexToComplex form = iota
	realToComplex
	complexToReal
)

// A pass is what one program does. The direction, the number of lines and their strides are its arguments.
type pass struct {
	n int
	form
	rowsIn, rowsOut bool // a line's elements are adjacent; otherwise neighbouring lines' are
	twisted         bool // it is the first part of a longer transform
	unaligned       bool // a complex number may start at any float
}

// packed reports whether pairs of real numbers are taken as complex ones, which halves the work.
func (p pass) packed() bool { return p.form != complexToComplex && p.n%2 == 0 }

// length is that of the complex transform.
func (p pass) length() int {
	if p.packed() {
		return p.n / 2
	}
	return p.n
}

// floats returns how many a line has in the source and in the destination.
func (p pass) floats() (in, out int) {
	switch half := 2 * (p.n/2 + 1); p.form {
	case realToComplex:
		return p.n, half
	case complexToReal:
		return half, p.n
	}
	return 2 * p.n, 2 * p.n
}

// greatestPrime is the greatest that has a butterfly, whose code grows with its square.
const greatestPrime = 31

// workingSize returns n if butterflies can transform that. Otherwise it is the length of
// the cyclic convolution that does, by Bluestein's algorithm.
func (m machine) workingSize(n int) int {
	if slices.Max(append(primeFactors(n), 1)) <= greatestPrime {
		return n
	}
	best, least := 0, math.Inf(1)
	for size := NextFast(2*n - 1); best == 0 || size < min(3*n, m.longest); size = NextFast(size + 1) {
		if work := m.work(size); work < least {
			best, least = size, work
		}
	}
	return best
}

// work ranks the sizes that a convolution might have.
func (m machine) work(size int) float64 {
	weight := float64(size)
	for rest := size; rest%3 == 0; rest /= 3 { // of the small radices, 3 has the most arithmetic and the greatest error
		weight *= 1.05
	}
	if m.lanes > 0 {
		return weight * float64(1+len(m.cpuRadices(size)))
	}
	// The greatest radix sets the registers, and smaller ones leave those or work-items idle.
	list := m.gpuRadices(size, size)
	return weight * float64((1+len(list))*list[0]) / math.Pow(float64(size), 1/float64(len(list)))
}

// A plan is a pass as a machine runs it.
type plan struct {
	pass
	machine
	program   algo.Program
	size      int   // of the transform that the butterflies make
	lines     int   // that a work-group takes at once
	items     int   // in a work-group
	block     int   // floats of scratch memory for each work-item, on a CPU
	constants int   // in its table
	twists    []int // the frequencies that a row of twists has roots for
}

// A draft is a plan with what is needed only to make its program and its table.
type draft struct {
	plan
	table   []complex128
	prelude strings.Builder
}

type planKey struct {
	pass
	machine
}

func newDraft(s pass, m machine) *draft {
	p := &draft{plan: plan{pass: s, machine: m, size: m.workingSize(s.length())}}
	in, out := s.floats()
	p.printf("#include \"common.h\"\n")
	p.define("T", m.float.Name)
	p.define("LENGTH", s.length())
	p.define("SIZE", p.size)
	p.define("IN_FLOATS", in)
	p.define("OUT_FLOATS", out)
	p.define("FROM_REAL", algo.Flag(s.form == realToComplex))
	p.define("TO_REAL", algo.Flag(s.form == complexToReal))
	p.define("PACKED", algo.Flag(s.packed()))
	p.define("ROWS_IN", algo.Flag(s.rowsIn))
	p.define("ROWS_OUT", algo.Flag(s.rowsOut))
	p.define("TWISTED", algo.Flag(s.twisted))
	p.define("UNALIGNED", algo.Flag(s.unaligned))
	p.define("CHIRP", p.addTable(p.chirp()))
	p.define("SPECTRUM", p.addTable(p.spectrum()))
	p.define("TURNS", p.addTable(p.turns()))
	file := "fft_gpu.cl"
	if m.lanes > 0 {
		file = "fft_cpu.cl"
		p.planCPU()
	} else {
		p.planGPU()
	}
	p.define("TWISTS", len(p.twists))
	p.constants = len(p.table)
	p.program = algo.Program{File: file, Prelude: p.prelude.String(), Label: p.label()}
	return p
}

func (p *draft) printf(format string, args ...any) { fmt.Fprintf(&p.prelude, format, args...) }

func (p *draft) define(name string, value any) { p.printf("#define %s %v\n", name, value) }

// addTable returns where the kernel finds these constants.
func (p *draft) addTable(values []complex128) int {
	start := len(p.table)
	p.table = append(p.table, values...)
	return start
}

// addButterflies writes Complex and its arithmetic for parts of a type, and the function of each radix.
func (p *draft) addButterflies(part string, radices []int) {
	p.define("V", part)
	p.printf("#include \"fft_complex.h\"\n")
	for _, radix := range slices.Compact(slices.Sorted(slices.Values(radices))) {
		p.prelude.WriteString(butterfly(radix, p.float.Size))
	}
}

func (p *plan) label() string {
	name := [...]string{"FFT", "RFFT", "IRFFT"}[p.form]
	switch {
	case p.twisted:
		name = "first pass of a long FFT: columns"
	case p.rowsIn:
		name += ": rows"
	default:
		name += ": columns"
	}
	return fmt.Sprintf("%s of %d, float%d", name, p.n, 8*p.float.Size)
}

// A layout gives the inner axis of a pass's source and destination, which are (outer, n, inner).
type layout struct{ in, out int }

// run launches a pass.
func (j *job) run(s pass, dst, src algo.Buffer, inner layout, d Direction, scale float64) {
	s.unaligned = j.lanes == 0 && (!dst.Aligned(2*j.float.Size) || !src.Aligned(2*j.float.Size))
	// A context keeps a plan for long, but its table only while it is in use.
	drafted := func() *draft { return newDraft(s, j.machine) }
	p := algo.Remember(j.Call, planKey{s, j.machine}, func() *plan {
		d := drafted()
		drafted = func() *draft { return d }
		return new(d.plan)
	})
	if j.Err() != nil {
		return
	}
	table := j.table(p, p.constants, func() []complex128 { return drafted().table })
	twist, shift := algo.Buffer{}, 0
	if s.twisted {
		twist, shift = j.twist(p, inner.in/inner.out)
	}
	in, _ := s.floats()
	lines := src.Len / in
	// The inverse is the forward transform between two conjugations.
	sign, factor := j.number(-float64(d)), j.number(scale)
	tiles := algo.CeilDiv(lines, p.lines)
	if j.lanes == 0 {
		j.Launch(p.program, "fft", compute.Grid(tiles*p.items).Local(p.items),
			dst, src, table, twist, shift, lines, inner.in, inner.out, sign, factor)
		return
	}
	workers, share := shareOut(j.Limits.ComputeUnits, tiles, p.block)
	blocks := j.take(workers * p.block)
	defer j.giveBack(blocks)
	j.Launch(p.program, "fft", compute.Grid(workers).Local(1),
		dst, src, table, twist, shift, lines, inner.in, inner.out, sign, factor, blocks, j.Zeroed(), share)
}

// number returns x in the job's precision.
func (j *job) number(x float64) algo.Value {
	if j.float.Size == 4 {
		return algo.ValueOf(float32(x))
	}
	return algo.ValueOf(x)
}
