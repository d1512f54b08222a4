package selftest

import (
	"fmt"
	"math"
	"slices"

	"github.com/clkit/clkit/array"
)

// formulas checks rows that are fused, and columns that are too long for that. Only the first width suits vector loads.
func formulas(t *trial) {
	const rows = 300
	for _, cols := range []int{1000, 37} {
		t.input = fmt.Sprintf("%d×%d", rows, cols)
		data := whole[float32](t, rows*cols, 4)
		centred, variances := slices.Clone(data), make([]float32, cols)
		for row := range slices.Chunk(centred, cols) {
			greatest := slices.Max(row)
			for i := range row {
				row[i] -= greatest
			}
		}
		for col := range variances {
			var sum, squares float64
			for i := col; i < len(data); i += cols {
				sum, squares = sum+float64(data[i]), squares+float64(data[i]*data[i])
			}
			variances[col] = float32(squares/rows - sum*sum/(rows*rows))
		}
		x := array.Wrap(upload(t, data), rows, cols)
		expectArray(t, "x - Max(x)", x.Sub(x.Max(1).ExpandDims(1)), centred)
		expectArray(t, "Var(x)", array.Var(x, 0), variances)
	}
}

func expectArray(t *trial, name string, x *array.Array[float32], want []float32) {
	if got, err := x.Buffer(t.ctx); t.ok(err) {
		expectWith(t, name, got, want, func(got, want float32) bool { return math.Abs(float64(got-want)) <= 1e-4 })
	}
	t.ok(x.Close())
}
