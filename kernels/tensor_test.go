package kernels

import (
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/gemm"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/testenv"
)

//go:embed testdata/tensor_cores.h
var simulatedTensorCores string

// With one compute unit, these choose the small and the large tile. Each overhangs it, and the stages go round.
var smallForTensorCores, largeForTensorCores = product{61, 200, 58, 1}, product{125, 270, 250, 1}

// tensorPrograms lists those for one type of factor, in one layout or, if that is empty, in all.
func tensorPrograms(on algo.Target, in, layout string) []algo.Program {
	return slices.DeleteFunc(gemm.Programs(on), func(p algo.Program) bool {
		return p.File != "matmul_tensor.cl" || !strings.Contains(p.Options, "-DIN="+in) || !strings.Contains(p.Options, layout)
	})
}

// No machine that CI has can run the instructions, so this checks all that is around them.
// Any other program for tensor cores would fail to compile here.
func TestSimulatedTensorCores(t *testing.T) {
	if !testenv.Is(t, testenv.Intel) || testing.Short() {
		t.Skip("the simulation needs Intel's sub-groups")
	}
	c := testenv.Context(t, compute.WithCache(cache.Off))
	opts := []Option{TF32(), withUnits(1), pretend(func(t *algo.Target) {
		t.Path, t.Features = algo.WarpPath, driver.Features{TensorCores: driver.Hopper}
	})}
	on, random := callWith(t, c, opts[1:]...).Target, rand.New(rand.NewPCG(2, 3))
	simulate := func(in string, transposed bool, tile string) (a, b batchLayout) {
		layout := fmt.Sprintf("A_BY_STEPS=%d -DB_BY_STEPS=%d -DTILE_ROWS=%s", algo.Flag(!transposed), algo.Flag(transposed), tile)
		p := tensorPrograms(on, in, layout)[0]
		simulated := p
		simulated.Prelude = simulatedTensorCores
		check(t, callWith(t, c).Substitute(p, simulated))
		return batchLayout{transposed, true}, batchLayout{transposed, true}
	}
	a, b := simulate("ushort", false, "64")
	checkProduct[compute.Half, compute.Half](t, c, opts, random, smallForTensorCores, a, b, batchLayout{})
	a, b = simulate("float", true, "64")
	checkProduct[float32, float32](t, c, opts, random, smallForTensorCores, a, b, batchLayout{})
	a, b = simulate("double", false, "64")
	checkProduct[float64, float64](t, c, opts, random, smallForTensorCores, a, b, batchLayout{})
	if os.Getenv("CLKIT_TEST_LONG") != "" { // this one compiles for a minute
		a, b = simulate("ushort", true, "128")
		checkProduct[float32, compute.Half](t, c, opts, random, largeForTensorCores, a, b, batchLayout{})
	}

	// Where the driver refuses wgmma, as this one does, the small tile takes its place.
	checkProduct[float32, compute.Half](t, c, opts, random, product{125, 60, 250, 1}, batchLayout{aligned: true}, batchLayout{aligned: true}, batchLayout{})
}

// onTensorCores runs a test as each generation that the device has the instructions of.
func onTensorCores(t *testing.T, oldest driver.TensorCores, test func(t *testing.T, c *compute.Context, opts []Option)) {
	t.Helper()
	c := sharedContext(t) // its cache is off, so nothing is assembled
	newest := callWith(t, c).Features.TensorCores
	if newest < oldest {
		t.Skip("the device has no such tensor cores")
	}
	for generation := oldest; generation <= newest; generation++ {
		t.Run(fmt.Sprint("generation", generation), func(t *testing.T) {
			test(t, c, []Option{TF32(), withUnits(1), pretend(func(t *algo.Target) {
				t.Features.TensorCores, t.Features.AsyncCopy = generation, generation >= driver.Ampere
			})})
		})
	}
}

// The last is large enough that factors which are not aligned are copied.
var tensorProducts = []product{smallForTensorCores, largeForTensorCores, {251, 333, 507, 2}, {515, 601, 509, 1}}

func TestTensorCoresWithHalves(t *testing.T) {
	onTensorCores(t, driver.Turing, func(t *testing.T, c *compute.Context, opts []Option) {
		checkProducts[compute.Half, compute.Half](t, c, opts, tensorProducts...)
	})
}

func TestTensorCoresWithDoubles(t *testing.T) {
	onTensorCores(t, driver.Ampere, func(t *testing.T, c *compute.Context, opts []Option) {
		checkProducts[float64, float64](t, c, opts, tensorProducts...)
	})
}

func TestTensorCoresWithTF32(t *testing.T) {
	onTensorCores(t, driver.Ampere, func(t *testing.T, c *compute.Context, opts []Option) {
		checkProducts[float32, float32](t, c, opts, tensorProducts...)

		const side = 256
		x := Matrix[float32]{Data: upload(t, c, slices.Repeat([]float32{1 + 0x1p-11 + 0x1p-20}, side*side)), Rows: side, Cols: side}
		out := Matrix[float32]{Data: upload(t, c, make([]float32, side*side)), Rows: side, Cols: side}
		check(t, MatMul(t.Context(), out, x, x, opts...))
		if got := must(out.Data.Download(t.Context()))(t)[0]; math.Abs(float64(got)-side*(1+0x1p-9)) > 0.01 {
			t.Errorf("got %v, where each factor should be rounded up to 1 + 2⁻¹⁰", got)
		}
	})
}

// A program with wgmma is changed after the compiler, and must come back from the cache so.
func TestTensorCoresFromTheCache(t *testing.T) {
	on := callWith(t, sharedContext(t)).Target
	if on.Features.TensorCores != driver.Hopper {
		t.Skip("the device has no wgmma")
	}
	dir, layout := cache.Dir(testenv.CacheDir(t)), batchLayout{aligned: true}
	for _, want := range []compute.Origin{compute.Compiled, compute.FromDisk} {
		c := testenv.Context(t, compute.WithCache(dir))
		p := tensorPrograms(on, "ushort", "-DWGMMA=1 -DA_BY_STEPS=1 -DB_BY_STEPS=0")[0]
		built := must(c.Build(t.Context(), p.Source()))(t)
		if got := built.Origin(); got != want {
			t.Errorf("the program is %v, want %v", got, want)
		}
		t.Run(want.String(), func(t *testing.T) {
			checkProduct[float32, compute.Half](t, c, []Option{withUnits(1)}, rand.New(rand.NewPCG(1, 1)), largeForTensorCores, layout, layout, layout)
		})
		check(t, c.Close())
	}
}
