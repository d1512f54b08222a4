package kernels

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/convolve"
	"github.com/clkit/clkit/internal/algo/filter"
	"github.com/clkit/clkit/internal/algo/gather"
	"github.com/clkit/clkit/internal/algo/gemm"
	"github.com/clkit/clkit/internal/algo/histogram"
	"github.com/clkit/clkit/internal/algo/radix"
	"github.com/clkit/clkit/internal/algo/random"
	"github.com/clkit/clkit/internal/algo/reduce"
	"github.com/clkit/clkit/internal/algo/rows"
	"github.com/clkit/clkit/internal/algo/scan"
	"github.com/clkit/clkit/internal/algo/search"
	"github.com/clkit/clkit/internal/algo/segment"
	"github.com/clkit/clkit/internal/algo/selection"
	"github.com/clkit/clkit/internal/algo/sparse"
	"github.com/clkit/clkit/internal/algo/transpose"
)

// Sources lists the programs that this package's calls build on d, apart from those
// that hold a caller's expression, that convert one type to another, or that take an
// unaligned slice on a GPU. Build and store them to warm the cache, as `clcache warm --builtin` does.
func Sources(d *devices.Device) []compute.Source {
	var sources []compute.Source
	seen := map[algo.Program]bool{}
	for _, family := range families {
		for _, p := range family(algo.TargetOf(d)) {
			if !seen[p] {
				seen[p] = true
				sources = append(sources, p.Source())
			}
		}
	}
	return sources
}

// families lists each algorithm's programs for a target.
var families = []func(algo.Target) []algo.Program{
	filter.Programs, gather.Programs, histogram.Programs, gemm.Programs, random.Programs,
	reduce.Programs, scan.Programs, radix.Programs, transpose.Programs,
	search.Programs, selection.Programs, rows.Programs, segment.Programs,
	sparse.Programs, convolve.Programs,
}
