package kernels

import (
	"fmt"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/testenv"
)

func TestScatterAdd(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.eachFolding(testScatterAdd[float32, int32], testScatterAdd[int8, int64], testScatterAdd[int64, uint32], testScatterAdd[float64, uint64],
			testScatterAdd[uint16, int32], testScatterAdd[int32, int])
		if r.Path == algo.GPUPath && testenv.Is(r, testenv.Intel) && !testing.Short() { // each has atomics of its own
			r.brief = true
			testScatterAdd[int64, int32](r)
			testScatterAdd[float64, int32](r)
		}
		if r.unaligned = true; !testenv.Is(r, testenv.PoCL) && !testing.Short() {
			dst := guarded(r, halves(1, 2, 3, 4))
			check(r, ScatterAdd(r.Context(), dst, guarded(r, halves(0.5, 0.25, -8, 1, 2)), guarded(r, []int32{0, 2, 3, 0, 1}), r.path))
			holdsValues[compute.Half](r, "ScatterAdd of halves", dst, halves(2.5, 4, 3.25, -4))
		}
	})
}

func testScatterAdd[T Element, I IndexElement](r streamRig) {
	long := r.long() / 4
	for _, size := range [][2]int{{0, 0}, {1, 40}, {2, long}, {7, 1}, {301, long}, {4 * long, long}} {
		length, n := size[0], size[1]
		uniform, skewed := make([]I, n), make([]I, n)
		for i := range n {
			uniform[i], skewed[i] = I(r.random.IntN(length)), I(r.random.IntN(length)>>r.random.IntN(24))
		}
		compareScatterAdd[T](r, skewed, length, "")
		if !r.brief {
			compareScatterAdd[T](r, slices.Sorted(slices.Values(uniform)), length, "")
		}
		if n > 1 {
			uniform[n/3], uniform[n-1] = I(length), ^I(0)
			compareScatterAdd[T](r, uniform, length, fmt.Sprintf("indices[%d] is %d,", n/3, length))
		}
	}
	compareScatterAdd[T](r, []I{0}, 0, "indices[0] is 0,")
}

func compareScatterAdd[T Element, I IndexElement](r streamRig, indices []I, length int, failure string) {
	r.Helper()
	want, xs := exactValues[T](r, length), exactValues[T](r, len(indices))
	dst := guarded(r, want)
	for i, index := range indices {
		if uint64(index) < uint64(length) {
			want[index] += xs[i]
		}
	}
	if err := ScatterAdd(r.Context(), dst, guarded(r, xs), guarded(r, indices), r.path); failure == "" {
		check(r, err)
	} else {
		r.namesFirst(err, failure)
	}
	holdsValues(r, "ScatterAdd", dst, want)
}
