package kernels

import (
	"math"
	"testing"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/scan"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/testenv"
)

func TestScan(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.eachType(testScan[float32], testScan[uint8], testScan[int64], testScan[float64], testScan[int8],
			testScan[int16], testScan[uint16], testScan[int32], testScan[uint32], testScan[uint64])
	})
}

func testScan[T Number](r streamRig) {
	for _, n := range r.scanLengths(algo.TypeOf[T]()) {
		compareScans(r, exactValues[T](r, n), Add[T](), plus)
	}
}

// scanLengths reach the higher levels of the look-back, where there is one.
func (r streamRig) scanLengths(e codegen.Scalar) []int {
	tile := scan.Template(r.Target, algo.Add(e), algo.Elements(algo.Buffer{Type: e})).Size()
	if r.Path == algo.WarpPath {
		return append(r.lengths(tile, 32*tile, 33*tile), 1061*tile+5)
	}
	return r.lengths(tile)
}

func compareScans[T Number](r streamRig, xs []T, op Op[T], combine func(a, b T) T) {
	r.Helper()
	x, dst, want := guarded(r, xs), poisoned[T](r, len(xs)), prefixes(xs, op.Identity, combine)
	check(r, InclusiveScan(r.Context(), dst, x, op, r.path))
	holdsValues(r, "InclusiveScan", dst, want[1:])
	check(r, ExclusiveScan(r.Context(), x, x, op, r.path))
	holdsValues(r, "ExclusiveScan in place", x, want[:len(xs)])
}

func TestScanKeepsOrder(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.brief = true
		for _, n := range append(r.scanLengths(algo.TypeOf[uint32]()), 4*r.long()) {
			compareScans(r, affineValues(r, n), affine, composeAffine)
		}
		if r.Path == algo.GPUPath {
			for _, n := range []int{31, 32, 33, 1023, 1025, r.long()} {
				compareScans(r.smaller(), affineValues(r, n), affine, composeAffine)
			}
		}
	})
}

func TestScanRepeats(t *testing.T) {
	if testenv.Is(t, testenv.Oclgrind) {
		t.Skip("the simulator runs work-groups in one order")
	}
	eachStreamPath(t, func(r streamRig) {
		// Far more workers than cores, so that on a CPU some must do without a total that is late.
		limits := r.Limits
		limits.ComputeUnits = 64
		crowded := pretend(func(t *algo.Target) { t.Limits = limits })

		xs := make([]float32, 8*r.long())
		for i := range xs {
			xs[i] = r.random.Float32()
		}
		x, dst := upload(r, r.c, xs), poisoned[float32](r, len(xs))
		check(r, InclusiveScan(r.Context(), dst, x, Add[float32](), r.path))
		first, exact := must(dst.Download(r.Context()))(r), 0.0
		for i, got := range first {
			if exact += float64(xs[i]); !(math.Abs(float64(got)-exact) <= 1e-5*exact) {
				r.Fatalf("[%d] is %v, want %v", i, got, exact)
			}
		}
		for range 4 {
			check(r, dst.CopyFrom(r.Context(), x))
			check(r, InclusiveScan(r.Context(), dst, dst, Add[float32](), r.path, crowded))
			holdsValues(r, "another scan", dst, first)
		}
	})
}

func TestScanOfSpecialValues(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		xs := exactValues[float32](r, r.long())
		xs[0] = float32(math.Copysign(0, -1))
		xs[len(xs)/3], xs[len(xs)/2] = float32(math.Inf(1)), float32(math.Inf(-1))
		compareScans(r, xs, Add[float32](), plus)
	})
}
