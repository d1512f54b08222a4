package main

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/clkit/clkit/array"
	"github.com/clkit/clkit/internal/testenv"
	"github.com/clkit/clkit/kernels"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAgainstGo(t *testing.T) {
	const width, queries, k = 16, 3, 4
	count := 1_000_000
	if testenv.Is(t, testenv.Oclgrind) {
		count = 100
	}
	c, ctx := testenv.Context(t), t.Context()
	all := array.Normal[float32](c, kernels.Philox{}, count+queries, width)
	data, err := all.Download(ctx)
	distances, which := nearest(all.Slice(0, 0, count), all.Slice(0, count, count+queries), k)
	got, errGot := distances.Download(ctx)
	places, errPlaces := which.Download(ctx)
	if err := errors.Join(err, errGot, errPlaces); err != nil {
		t.Fatal(err)
	}
	for q := range queries {
		squares, best := make([]float64, count), []int64{}
		for v := range count {
			for i := range width {
				gap := float64(data[v*width+i] - data[(count+q)*width+i])
				squares[v] += gap * gap
			}
			best = append(best, int64(v))
			slices.SortFunc(best, func(a, b int64) int { return cmp.Compare(squares[a], squares[b]) })
			best = best[:min(len(best), k)]
		}
		if !slices.Equal(places[q*k:][:k], best) || math.Abs(float64(got[q*k])-math.Sqrt(squares[best[0]])) > 1e-5 {
			t.Errorf("query %d: got %v at %v, want %v", q, places[q*k:][:k], got[q*k:][:k], best)
		}
	}
}
