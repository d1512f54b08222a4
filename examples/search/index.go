package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/clkit/clkit/array"
	"github.com/clkit/clkit/compute"
)

// mostMatches is what every search finds, so that all requests run the same programs and one recording covers them.
const mostMatches = 32

// An index has vectors of length 1, one in each row.
type index struct {
	context *compute.Context
	vectors *array.Array[float32]
}

type match struct {
	Row     int64   `json:"row"`
	Degrees float32 `json:"degrees"`
}

var errBadQuery = errors.New("bad query")

// newIndex takes over a buffer of vectors.
func newIndex(ctx context.Context, vectors *compute.Buffer[float32], width int) (*index, error) {
	c, rows := vectors.Context(), vectors.Len()/width
	unit, err := BuildUnit(ctx, c)
	if err != nil {
		return nil, err
	}
	err = unit.Normalize(ctx, compute.Grid(rows).Local(64).RoundUp(), vectors, width)
	return &index{c, array.Wrap(vectors, rows, width)}, errors.Join(err, unit.Close())
}

// search returns the k vectors at the smallest angles to the query.
func (x *index) search(ctx context.Context, query []float32, k int) ([]match, error) {
	rows, width := x.vectors.Shape()[0], x.vectors.Shape()[1]
	var length float64
	for _, value := range query {
		length = math.Hypot(length, float64(value))
	}
	if len(query) != width || length == 0 || k < 1 || k > mostMatches {
		return nil, fmt.Errorf("%w: want a vector of %d numbers, not all 0, and a k from 1 to %d", errBadQuery, width, mostMatches)
	}
	direction := make([]float32, width)
	for i, value := range query {
		direction[i] = float32(float64(value) / length)
	}
	q, err := array.Upload(ctx, x.context, direction)
	if err != nil {
		return nil, err
	}
	cosines, which := array.TopK(array.MatMul(x.vectors, q), min(mostMatches, rows), 0)
	angles := array.MapFunc(degreesFunc, cosines)
	defer func() { _ = errors.Join(q.Close(), cosines.Close(), which.Close(), angles.Close()) }() // sooner than the collector would

	if err := array.Eval(ctx, angles, which); err != nil {
		return nil, err
	}
	found, errFound := which.Download(ctx)
	apart, errApart := angles.Download(ctx)
	if err := errors.Join(errFound, errApart); err != nil {
		return nil, err
	}
	matches := make([]match, min(k, rows))
	for i := range matches {
		matches[i] = match{found[i], apart[i]}
	}
	return matches, nil
}
