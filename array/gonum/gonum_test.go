package gonum

import (
	"errors"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestBothWays(t *testing.T) {
	part := mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}).Slice(0, 2, 0, 3).T()
	x, err := Upload[float32](t.Context(), testenv.Context(t), part)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Download(t.Context(), x); err != nil || !mat.Equal(got, part) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := Download(t.Context(), x.Index(0, 1)); err != nil || !mat.Equal(got, mat.NewVecDense(2, []float64{2, 5})) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := Download(t.Context(), x.Slice(0, 0, 0)); err != nil || !got.IsEmpty() {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Download(t.Context(), x.ExpandDims(0)); !errors.Is(err, compute.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
