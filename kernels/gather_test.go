package kernels

import (
	"fmt"
	"slices"
	"testing"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/gather"
)

func TestGatherAndScatter(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.eachType(testGather[float32, int32], testGather[uint8, int64], testGather[int64, uint32], testGather[float64, uint64],
			testGather[int8, int32], testGather[int16, int64], testGather[uint16, uint32], testGather[int32, uint64],
			testGather[uint32, int32], testGather[uint64, int64])
	})
}

func testGather[T Number, I Index](r streamRig) {
	for _, n := range r.lengths(gather.Template(r.Target, algo.TypeOf[T](), algo.TypeOf[I]()).Size()) {
		indices := make([]I, n)
		for i, index := range r.random.Perm(n + 5)[:n] {
			indices[i] = I(index)
		}
		compareGather[T](r, indices, n+5, "")
		if n < 2 {
			continue
		}
		at := r.random.IntN(n - 1)
		indices[at], indices[n-1] = []I{I(n + 5), ^I(0), MinOp[I]().Identity}[n%3], ^I(0)
		compareGather[T](r, indices, n+5, fmt.Sprintf("indices[%d] is %d,", at, indices[at]))
	}
	compareGather[T](r, []I{0}, 0, "indices[0] is 0,")
}

func compareGather[T Number, I Index](r streamRig, indices []I, length int, failure string) {
	r.Helper()
	table, xs := exactValues[T](r, length), exactValues[T](r, len(indices))
	wantGathered, wantScattered := slices.Clone(xs), slices.Clone(table)
	for i, index := range indices {
		if uint64(index) < uint64(length) {
			wantGathered[i], wantScattered[index] = table[index], xs[i]
		}
	}
	by, gathered, scattered := guarded(r, indices), guarded(r, xs), guarded(r, table)
	for _, err := range []error{
		Gather(r.Context(), gathered, guarded(r, table), by, r.path),
		Scatter(r.Context(), scattered, guarded(r, xs), by, r.path),
	} {
		if failure == "" {
			check(r, err)
		} else {
			r.namesFirst(err, failure)
		}
	}
	holdsValues(r, "Gather", gathered, wantGathered)
	holdsValues(r, "Scatter", scattered, wantScattered)
}
