package kernels

import (
	"io/fs"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/radix"
	"github.com/clkit/clkit/internal/algo/scan"
	"github.com/clkit/clkit/internal/testenv"
)

// clangBuiltins lists those that the package's files name, and fails for one that its file does not ask for.
func clangBuiltins(t *testing.T) (names []string) {
	t.Helper()
	for _, file := range must(fs.Glob(algo.Files, "*/*"))(t) {
		text := string(must(algo.Files.ReadFile(file))(t))
		for _, name := range regexp.MustCompile(`__builtin_\w+`).FindAllString(text, -1) {
			if names = append(names, name); !strings.Contains(text, "HAS_BUILTIN("+name+")") {
				t.Errorf("%s uses %s without HAS_BUILTIN", file, name)
			}
		}
	}
	return names
}

func TestCPUPathWithoutClangBuiltins(t *testing.T) {
	without := "#undef __has_builtin\n"
	for _, name := range clangBuiltins(t) {
		without += "#define " + name + " no_such_builtin\n"
	}
	c := testenv.Context(t, compute.WithCache(cache.Off))
	r := streamRig{T: t, Target: algo.TargetOf(c.Device()), c: c, path: onPath(algo.CPUPath), random: rand.New(rand.NewPCG(5, 7))}
	r.Path = algo.CPUPath

	// The calls below find these already built.
	e, x := algo.UInt, elementsOf[uint32]()
	for _, p := range []algo.Program{radix.CPUProgram(e, e.Size), r.Program(scan.Template(r.Target, algo.Add(e), x), x)} {
		changed := p
		changed.Prelude = without + p.Prelude
		check(t, callWith(t, c).Substitute(p, changed))
	}

	sortCheckPairs[uint32](t, c, sortRandom[uint32](sortSize(t, 20011, 150)), r.path)

	n := slices.Max(matrixSizes(t, []int{4201}, 5<<20)) // the longer one bypasses the cache
	xs := exactValues[uint32](r, n)
	src, dst := upload(t, c, xs), poisoned[uint32](r, n)
	check(t, InclusiveScan(t.Context(), dst, src, Add[uint32](), r.path))
	for i := 1; i < n; i++ {
		xs[i] += xs[i-1]
	}
	holdsValues(r, "InclusiveScan", dst, xs)
}
