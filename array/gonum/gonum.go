// Package gonum moves matrices between gonum's package mat and package array. It is apart so that other users of array do not link gonum.
//
//	x, err := gonum.Upload[float32](ctx, c, m)
//	gram, err := gonum.Download(ctx, array.MatMul(x.T(), x))
package gonum

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/clkit/clkit/array"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/kernels"
)

// Upload makes an array of two axes from any matrix. The host rounds to T, so float32 needs no device with float64.
func Upload[T kernels.FloatElement](ctx context.Context, c *compute.Context, m mat.Matrix) (*array.Array[T], error) {
	if m == nil {
		return nil, errs.Invalid("gonum.Upload: the matrix is nil")
	}
	rows, cols := m.Dims()
	data, row := make([]T, 0, rows*cols), make([]float64, cols)
	for i := range rows {
		for _, x := range mat.Row(row, i, m) {
			data = append(data, T(x))
		}
	}
	return array.Upload(ctx, c, data, rows, cols)
}

// Download computes an array of two axes and returns it as a matrix. An array of one axis becomes
// a column. Since gonum has only one empty matrix, every empty array gives that.
func Download[T kernels.FloatElement](ctx context.Context, x *array.Array[T]) (*mat.Dense, error) {
	shape := x.Shape()
	if x.Err() == nil && len(shape) != 1 && len(shape) != 2 {
		return nil, errs.Invalid("gonum.Download: the shape %v is no matrix's or vector's; use Reshape", shape)
	}
	elements, err := x.Download(ctx)
	if err != nil {
		return nil, err
	}
	if len(elements) == 0 {
		return new(mat.Dense), nil
	}
	data := make([]float64, len(elements))
	for i, element := range elements {
		data[i] = float64(element)
	}
	return mat.NewDense(shape[0], len(data)/shape[0], data), nil
}
