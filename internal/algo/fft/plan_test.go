package fft

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

func TestNextFast(t *testing.T) {
	want := 1
	for n := range 3000 {
		for want < n || want > 1 && slices.Max(primeFactors(want)) > 7 {
			want++
		}
		if got := NextFast(n); got != want {
			t.Fatalf("NextFast(%d) is %d, want %d", n, got, want)
		}
	}
}

func gpuWith(float codegen.Scalar, group int, localBytes int64) machine {
	return gpuMachine(algo.Target{Limits: devices.Limits{MaxWorkGroup: group, MaxWorkItems: [3]int{group}, LocalMemory: localBytes}}, float)
}

// Compiling is too slow to try many lengths on many devices, but planning is not.
func TestPlansFitTheirGPU(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	macro := func(p *draft, name string) int {
		value, _ := strconv.Atoi(regexp.MustCompile("#define " + name + ` (\d+)`).FindStringSubmatch(p.program.Prelude)[1])
		return value
	}
	for _, float := range []codegen.Scalar{algo.TypeOf[float32](), algo.TypeOf[float64]()} {
		for _, m := range []machine{gpuWith(float, 1024, 48<<10), gpuWith(float, 256, 64<<10), gpuWith(float, 64, 16<<10), gpuWith(float, 1, 1<<10)} {
			for range 40 {
				n, rows := 1+random.IntN(2<<random.IntN(30)-1), random.IntN(2) == 0
				if random.IntN(2) == 0 {
					n = NextFast(n)
				}
				first := m.findRoute(axisKind{n: n, rows: rows}, map[axisKind]route{}).first
				if first == 0 {
					if NextFast(n) == n {
						t.Errorf("%+v would convolve %d, which would never end", m, n)
					}
					continue
				}
				p := newDraft(pass{n: first, rowsIn: rows && first == n, rowsOut: rows, twisted: first < n}, m)
				local := macro(p, "CELLS") * float.Size * (2 - macro(p, "HALVES"))
				if n%first != 0 || p.items > m.group || local > m.localBytes || macro(p, "HELD") > 2*maxHeld {
					t.Errorf("%+v: %d of %d takes %d work-items that hold %d, and %d bytes", m, first, n, p.items, macro(p, "HELD"), local)
				}
			}
		}
	}
}
