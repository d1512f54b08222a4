package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func transposeCompare[T Number](t *testing.T, c *compute.Context, path Option, shapes ...[2]int) {
	t.Helper()
	random := rand.New(rand.NewPCG(7, 8))
	for _, s := range shapes {
		src, dst := newHostMatrix[T](t, c, random, s[0], s[1]), newHostMatrix[T](t, c, random, s[1], s[0])
		check(t, Transpose(t.Context(), dst.Matrix, src.Matrix, path))
		for i := range src.Rows {
			for j := range src.Cols {
				*dst.at(j, i) = *src.at(i, j)
			}
		}
		dst.verify(t)
	}
}

func TestTranspose(t *testing.T) {
	shapes := [][2]int{{0, 0}, {0, 3}, {3, 0}, {1, 1}}
	sides := matrixSizes(t, []int{1, 9, 64, 65}, 2, 7, 8, 31, 32, 33, 63, 127, 128, 129, 257, 1031)
	for _, rows := range sides {
		for _, cols := range sides {
			shapes = append(shapes, [2]int{rows, cols})
		}
	}
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		transposeCompare[int32](t, c, path, shapes...)
		few := [][2]int{{17, 9}, {9, 67}, {10, 16}}
		transposeCompare[int16](t, c, path, few...)
		if !compilesFewTypes(t, c, path) {
			transposeCompare[uint8](t, c, path, few...)
			if testenv.HasFloat64(t) {
				transposeCompare[float64](t, c, path, few...)
			} else {
				transposeCompare[int64](t, c, path, few...)
			}
		}
	})
}

func TestTransposeKeepsBits(t *testing.T) {
	c := sharedContext(t)
	const signalling, denormal = 0x7f800001, 1
	minusZero := math.Float32bits(float32(math.Copysign(0, -1)))
	in, out := upload(t, c, []uint32{signalling, minusZero, denormal, 0}), upload(t, c, make([]uint32, 4))
	square := func(b *compute.Buffer[uint32]) Matrix[float32] {
		return Matrix[float32]{Data: must(compute.Cast[float32](b))(t), Rows: 2, Cols: 2}
	}
	check(t, Transpose(t.Context(), square(out), square(in)))
	if got := must(out.Download(t.Context()))(t); !slices.Equal(got, []uint32{signalling, denormal, minusZero, 0}) {
		t.Errorf("got %x", got)
	}
}
