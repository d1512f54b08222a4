package main

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/clkit/clkit/array/gonum"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAgainstGo(t *testing.T) {
	const count, width, k = 200, 3, 4
	c := testenv.Context(t)
	points := blobs(c, count, width, k)
	host, err := gonum.Download(t.Context(), points)
	if err != nil {
		t.Fatal(err)
	}
	centres, steps, err := cluster(t.Context(), c, points, k, 50)
	if err != nil || steps < 2 || steps == 50 {
		t.Fatalf("%d steps, %v", steps, err)
	}

	want := mat.DenseCopyOf(host.Slice(0, k, 0, width))
	for range steps {
		members := mat.NewDense(k, count, nil)
		for p := range count {
			distances := make([]float64, k)
			for i := range k * width {
				distances[i/width] += math.Pow(host.At(p, i%width)-want.At(i/width, i%width), 2)
			}
			members.Set(slices.Index(distances, slices.Min(distances)), p, 1)
		}
		want.Mul(members, host)
		want.Apply(func(i, _ int, sum float64) float64 { return sum / mat.Sum(members.RowView(i)) }, want)
	}
	if got, err := gonum.Download(t.Context(), centres); err != nil || !mat.EqualApprox(got, want, 1e-4) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
