package kernels

import (
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"testing"

	"github.com/clkit/clkit/compute"
)

// The input is 0 but for one element near its end, so the last transform's results are roots of unity.
func TestFFTHuge(t *testing.T) {
	if os.Getenv("CLKIT_TEST_HUGE") == "" {
		t.Skip("set CLKIT_TEST_HUGE to transform more than 2^32 bytes")
	}
	const elements, fromEnd, window = 9 << 26, 7, 1 << 9
	c, ctx := sharedContext(t), t.Context()
	if most := c.Device().Limits().MaxBuffer; most < 8*elements {
		t.Skipf("a buffer holds only %d bytes", most)
	}
	defer c.TrimPool()
	x := must(compute.NewBuffer[complex64](c, elements))(t)
	defer func() { check(t, x.Close()) }()
	for _, shape := range [][]int{{1024}, {elements}, {elements / 1024, 1024}} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			check(t, x.Fill(ctx, 0))
			check(t, must(x.Slice(elements-fromEnd, elements-fromEnd+1))(t).Fill(ctx, 1))
			check(t, FFT(ctx, x, x, shape))
			n := shape[len(shape)-1]
			for start := 0; start < elements; start += (elements - window) / 64 {
				for i, got := range must(must(x.Slice(start, start+window))(t).Download(ctx))(t) {
					row, k := (start+i)/n, (start+i)%n
					turns := float64(fromEnd) * float64(k) / float64(n)
					if len(shape) == 2 {
						turns += float64(row) / float64(shape[0])
					}
					want := cmplx.Rect(1, 2*math.Pi*turns)
					if len(shape) == 1 && row < elements/n-1 {
						want = 0
					}
					if !(cmplx.Abs(complex128(got)-want) < 2e-6) {
						t.Fatalf("element %d is %v, want %v", start+i, got, want)
					}
				}
			}
		})
	}
}
