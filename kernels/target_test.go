package kernels

import (
	"errors"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
)

func TestFloat64IsRefusedWhereItIsMissing(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	without := withoutFloat64
	x, y, z := upload(t, c, []float64{1}), upload(t, c, []float64{2}), upload(t, c, []float64{3})
	single, indices := upload(t, c, []float32{0}), upload(t, c, []int32{0})
	matrix := func(b *compute.Buffer[float64]) Matrix[float64] { return Matrix[float64]{Data: b, Rows: 1, Cols: 1} }
	_, sumErr := Sum(ctx, x, without)
	_, minErr := MinIndex(ctx, x, without)
	_, filterErr := Filter(ctx, y, x, "x > 0", nil, without)
	for name, err := range map[string]error{
		"Sum": sumErr, "MinIndex": minErr, "Filter": filterErr,
		"Map":       Map(ctx, single, "x", Args{"x": x}, without),
		"Scan":      InclusiveScan(ctx, y, x, Add[float64](), without),
		"Histogram": Histogram(ctx, indices, x, 0, 1, without),
		"Sort":      Sort(ctx, x, without),
		"Normal":    Normal(ctx, x, Philox{}, without),
		"MatMul":    MatMul(ctx, matrix(x), matrix(y), matrix(z), without),
	} {
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), c.Device().Name()) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
