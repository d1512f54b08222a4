package convolve

import (
	"math"
	"math/bits"
	"slices"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/fft"
)

// Fourier multiplies spectra, patch by patch, which is known as overlap-save; see fourier.cl. The sides of a
// patch are powers of two, so few programs serve all sizes. A transform spreads a NaN or an infinity over
// its patches, so direct sums then replace the results that are not finite.
type Fourier struct {
	Job
	template algo.Template
	patch    shape
	batch    int // the most pairs of patches in scratch memory
	direct   *Direct
	time     float64
}

const (
	// gpuBatchBytes makes launches long enough to hide their cost. cpuBatchBytes stays in a CPU's last cache.
	gpuBatchBytes, cpuBatchBytes = 64 << 20, 8 << 20
	// leastWidth keeps the runs of memory that a patch reads long.
	leastWidth = 64
	// A transform takes one pass for a row or a column up to these lengths.
	onePassRow, onePassColumn = 4096, 512
)

// PlanFourier picks the patch that takes the least time. It fails for integers, and if no patch fits the device.
func PlanFourier(t algo.Target, j Job) (_ *Fourier, ok bool) {
	if !j.element().Float || j.Weights.Empty() {
		return nil, false
	}
	j = j.byRows()
	tiling := algo.Tiling{Group: t.GroupUpTo(256), Steps: 8, Lanes: 1}
	if t.Path == algo.CPUPath {
		tiling = algo.Tiling{Group: 1, Steps: 4096, Lanes: 1}
	}
	f := Fourier{Job: j, template: template(t, "fourier.cl", j.element(), j.isHuge(), tiling)}
	// Scratch memory holds the weights' patch beside at least one pair.
	most := int(min(t.Limits.MaxBuffer/2/int64(f.complexSize()), fft.MaxElements/2))
	needed := shape{j.Dst.Rows + j.Weights.Rows - 1, j.Dst.Cols + j.Weights.Cols - 1}
	best := Fourier{time: math.Inf(1)}
	for rows := powerOfTwo(j.Weights.Rows); rows < 2*needed.rows; rows *= 2 {
		narrowest := max(powerOfTwo(j.Weights.Cols), leastWidth, f.template.Size()/rows)
		for cols := narrowest; (cols == narrowest || cols < 2*needed.cols) && cols <= most/rows; cols *= 2 {
			if f.setPatch(t, shape{rows, cols}); f.time < best.time {
				best = f
			}
		}
	}
	best.direct = PlanDirect(t, j)
	best.direct.repair = true
	return &best, best.batch > 0
}

func (f *Fourier) complexSize() int { return 2 * f.element().Computed().Size }

// stride is the results that a patch gives.
func (f *Fourier) stride() shape {
	return shape{f.patch.rows - f.Weights.Rows + 1, f.patch.cols - f.Weights.Cols + 1}
}

func (f *Fourier) patches() shape { return shapeOf(f.Dst).in(f.stride()) }

// setPatch also sets the batch and the time.
func (f *Fourier) setPatch(t algo.Target, patch shape) {
	f.patch = patch
	s, budget := speedOf(t), int64(gpuBatchBytes)
	if t.Path == algo.CPUPath {
		budget = cpuBatchBytes
	}
	pairs, pairBytes := algo.CeilDiv(f.patches().area(), 2), patch.area()*f.complexSize()
	batches := algo.CeilDiv(pairs, max(1, int(min(budget, t.Limits.MaxBuffer/2))/pairBytes))
	f.batch = algo.CeilDiv(pairs, batches)

	transform := passes(patch.cols, onePassRow) + passes(patch.rows, onePassColumn)
	steps := 3 + 2*transform // to cut, weigh and paste, and both ways
	bytes := (steps*float64(pairs) + 1 + transform) * float64(pairBytes)
	checked := float64(shapeOf(f.Dst).area() * f.Dst.Data.Type.Size)
	f.time = (2+steps*float64(batches))*s.launch + (bytes/s.pass+checked/s.memory)/float64(max(t.Limits.ComputeUnits, 1))
}

// passes estimates how often the transform of an axis goes through the data. Longer ones take a little more even in one pass.
func passes(n, onePass int) float64 {
	stages := float64(bits.Len(uint(n - 1)))
	return math.Ceil(stages/float64(bits.Len(uint(onePass-1)))) * (0.8 + stages/40)
}

func (f *Fourier) nanoseconds() float64 { return f.time }

// Run enqueues the transforms, a batch of patches at a time.
func (f *Fourier) Run(c *algo.Call) {
	r, area, stride, patches := f.template, f.patch.area(), f.stride(), f.patches()
	p, float, sides := c.Prepare(r, algo.Expression{}), f.element().Computed(), []int{f.patch.rows, f.patch.cols}
	widthBits, areaBits := bits.TrailingZeros(uint(f.patch.cols)), bits.TrailingZeros(uint(area))
	patchArguments := func(first, count int) []any {
		return []any{widthBits, areaBits, stride.cols, stride.rows, patches.cols, first, count}
	}
	// The weights come first, and share the first batch's transform.
	signals := c.Scratch(float, 2*area*(1+f.batch))
	spectra := signals
	if f.patch.cols > onePassRow { // or each transform would take scratch memory of its own
		spectra = c.Scratch(float, signals.Len)
	}
	c.Launch(p, "cut", r.Grid(area/r.Size()),
		slices.Concat([]any{signals}, matrixArguments(f.Weights, f.FlipWeights), []any{0, 0, int32(Constant), f.number(0)}, patchArguments(0, 1))...)

	for first, start := 0, 0; first < patches.area(); first, start = first+2*f.batch, 2*area {
		pairs := min(f.batch, algo.CeilDiv(patches.area()-first, 2))
		end, grid, place := 2*area*(1+pairs), r.Grid(pairs*area/r.Size()), patchArguments(first, patches.area())
		signal, spectrum := signals.Slice(2*area, end), spectra.Slice(2*area, end)
		c.Launch(p, "cut", grid, slices.Concat([]any{signal}, f.sourceArguments(), place)...)
		fft.Complex(c, spectra.Slice(start, end), signals.Slice(start, end), sides, fft.Forward)
		c.Launch(p, "weigh", grid, spectrum, spectra.Slice(0, 2*area), areaBits)
		fft.Complex(c, signal, spectrum, sides, fft.Inverse)
		c.Launch(p, "paste", grid, slices.Concat(matrixArguments(f.Dst, f.FlipDst), []any{signal}, place)...)
	}
	f.direct.Run(c)
}
