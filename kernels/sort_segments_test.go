package kernels

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/radix"
	"github.com/clkit/clkit/internal/testenv"
)

// sortOrderWithin is the reference for segments: where each place's key comes from.
func sortOrderWithin[K Number](keys []K, offsets []int, down bool) []int {
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	for s := 1; s < len(offsets); s++ {
		slices.SortFunc(order[offsets[s-1]:offsets[s]], func(a, b int) int {
			if down {
				return cmp.Or(cmp.Compare(keys[b], keys[a]), a-b)
			}
			return cmp.Or(cmp.Compare(keys[a], keys[b]), a-b)
		})
	}
	return order
}

// sortOptions has a descending sort not wait, too.
func sortOptions(r streamRig, down bool) []Option {
	if down {
		return []Option{r.path, Descending(), NoWait()}
	}
	return []Option{r.path}
}

// sortLongest is the longest segment that one group sorts, if there are few keys.
func sortLongest[K Number](r streamRig) int {
	return cmp.Or(radix.LocalPlan(r.Target, algo.TypeOf[K]()).Tile, 1<<15)
}

// eachSortRig has the simulator's groups be small, so that few keys make a long segment.
func eachSortRig(t *testing.T, test func(r streamRig)) {
	t.Helper()
	eachStreamPath(t, func(r streamRig) {
		r.unaligned, r.brief = true, testenv.Is(r, testenv.Oclgrind)
		if path := r.Path; r.brief {
			r.Limits.MaxWorkGroup = 32
			r.path = pretend(func(t *algo.Target) { t.Path, t.Limits.MaxWorkGroup, t.Limits.ComputeUnits = path, 32, 1 })
		}
		test(r)
		if r.Path == algo.WarpPath { // or most of these lengths would only be merged
			r.Run("without waiting groups", func(t *testing.T) {
				r.T, r.path = t, pretend(func(t *algo.Target) { t.LookBackKeys = 0 })
				test(r)
			})
		}
	})
}

func sortCheckSegments[K, V Number, I Index](r streamRig, keys []K, offsets []int, down, pairs bool) {
	r.Helper()
	bounds := make([]I, len(offsets))
	for s, offset := range offsets {
		bounds[s] = I(offset)
	}
	k, order := guarded(r, keys), sortOrderWithin(keys, offsets, down)
	if pairs {
		values := sortRandom[V](len(keys) + 1)[1:]
		v := guarded(r, values)
		check(r, SortPairsSegments(r.Context(), k, v, guarded(r, bounds), sortOptions(r, down)...))
		sortExpect(r.T, "values", v, values, order)
	} else {
		check(r, SortSegments(r.Context(), k, guarded(r, bounds), sortOptions(r, down)...))
	}
	sortExpect(r.T, "keys", k, keys, order)
}

// sortMixes returns lists of the lengths of segments.
func sortMixes(r streamRig, longest int) map[string][]int {
	upTo := func(count, most int) (lengths []int) {
		for range count {
			lengths = append(lengths, r.random.IntN(most+1))
		}
		return lengths
	}
	if r.brief {
		mixed := slices.Concat(upTo(40, 3), []int{100, 0, 90}, upTo(3, 20))
		if r.Path == algo.CPUPath {
			return map[string][]int{"none": nil, "mixed": append(mixed, 300)}
		}
		return map[string][]int{"none": nil, "mixed": append(mixed, longest+1, 2, 3*longest)}
	}
	mixes := map[string][]int{
		"none":   nil,
		"few":    {3, 0, 1, 70},
		"empty":  slices.Concat(make([]int, 9000), []int{5}, make([]int, 300)),
		"tiny":   upTo(5000, 9),
		"short":  upTo(100, 400),
		"edges":  {longest - 1, longest, longest + 1, 1, longest + 1, longest + 2, 0, 2 * longest},
		"skewed": slices.Concat(upTo(700, 3), []int{5*longest + 3}, upTo(50, 200)),
	}
	switch r.Path {
	case algo.WarpPath:
		mixes["many"] = slices.Concat(upTo(400, 3*longest), []int{1 << 20}, upTo(20000, 100))
	case algo.GPUPath, algo.CPUPath: // so that a cell has whole segments too
		mixes["many"] = upTo(min(40, 1<<18/longest), 2*longest)
	}
	return mixes
}

func sortSegmentsOf[K, V Number, I Index](pairs bool) func(streamRig) {
	return func(r streamRig) {
		for name, lengths := range sortMixes(r, sortLongest[K](r)) {
			offsets := prefixes(lengths, 5*(len(lengths)%2), plus)
			keys := sortAwkward[K](offsets[len(lengths)] + 3)
			r.Run(name, func(t *testing.T) {
				r := r
				r.T = t
				sortCheckSegments[K, V, I](r, keys, offsets, len(name)%2 == 1, pairs)
			})
		}
	}
}

// sortRun runs a test for each list of types. Other drivers than NVIDIA's take only the first few, which other tests have compiled.
func sortRun(r streamRig, few int, tests ...func(streamRig)) {
	if r.Path != algo.WarpPath {
		tests = tests[:few]
	}
	for i, test := range tests {
		r.Run(fmt.Sprint("types ", i), func(t *testing.T) {
			if r.Path == algo.WarpPath {
				t.Parallel()
			}
			sub := r
			sub.T, sub.random = t, rand.New(rand.NewPCG(5, uint64(i)))
			test(sub)
		})
	}
}

func TestSortSegments(t *testing.T) {
	eachSortRig(t, func(r streamRig) {
		sortRun(r, 2, sortSegmentsOf[int32, uint32, int32](true), sortSegmentsOf[float32, uint8, int64](false),
			sortSegmentsOf[int8, int64, uint32](true), sortSegmentsOf[int16, uint8, uint64](true),
			sortSegmentsOf[float64, int16, int32](true), sortSegmentsOf[uint64, uint64, int64](true))
	})
}

// Digits vary within segments or only between them, which leaves any number of passes.
func TestSortSegmentsSkipsDigits(t *testing.T) {
	eachSortRig(t, func(r streamRig) {
		long := sortSize(t, sortLongest[int32](r), 256) + 9
		for i, mask := range []int32{0, 0xff00, 0x00ff00ff, ^0xff} {
			keys := sortRandom[int32](2*long + 200)
			for at := range keys {
				keys[at] = keys[at]&mask | int32(at/long)*0x01010101&^mask
			}
			sortCheckSegments[int32, uint32, int32](r, keys, []int{0, long, 2 * long, 2*long + 90, len(keys)}, i%2 == 1, true)
		}
	})
}

func TestSortSegmentsRefusesBadOffsets(t *testing.T) { eachSortRig(t, sortCheckBadOffsets) }

func sortCheckBadOffsets(r streamRig) {
	ctx := r.Context()
	for _, n := range []int{60, sortSize(r.T, 70001, 600)} {
		data := sortRandom[int32](n)
		keys, values, end := guarded(r, data), guarded(r, data), int64(n)
		for text, offsets := range map[string][]int64{
			"offsets is empty":                    {},
			"offsets[0] is -1":                    {-1, 20, end},
			"offsets[0] is 99999":                 {99999},
			"offsets[2] is 10, which is less":     {0, end - 1, 10, end, 3},
			fmt.Sprint("offsets[2] is ", n+1):     {0, 20, end + 1},
			"offsets[1] is 9223372036854775807, ": {0, math.MaxInt64, math.MinInt64},
		} {
			r.namesFirst(SortPairsSegments(ctx, keys, values, guarded(r, offsets), r.path), text)
		}
		check(r, SortPairsSegments(ctx, keys, values, guarded(r, []int32{0, 50, 9}), r.path, NoWait()))
		isInvalid(r, r.c.Queue().Finish(ctx), "offsets[2] is 9")
		isInvalid(r, SortSegments(ctx, keys, keys, r.path), "overlap")
		holdsValues(r, "keys", keys, data)
		holdsValues(r, "values", values, data)
	}
	check(r, SortSegments(ctx, upload(r, r.c, []float32{}), guarded(r, []int32{0, 0}), r.path))
}

func sortRowsOf[K Number, I Index](r streamRig) {
	long := sortLongest[K](r) + 7
	shapes := [][2]int{{0, 4}, {3, 0}, {5, 1}, {1, 300}, {700, 3}, {33, 64}, {20, 41}, {9, 500}, {1, long}, {3, long}, {1<<17/long + 1, long}}
	if r.brief {
		shapes = [][2]int{{5, 1}, {3, 19}, {2, min(long, 300)}}
	} else if r.Path == algo.WarpPath {
		shapes = append(shapes, [2]int{3000, 200}, [2]int{300, long - 7}, [2]int{2, 400_001})
	}
	sortCheckRows[K, I](r, shapes)
}

func sortCheckRows[K Number, I Index](r streamRig, shapes [][2]int) {
	for k, shape := range shapes {
		for layout := range 3 {
			rows, cols, down := shape[0], shape[1], (k+layout)%2 == 1
			// Layout 0 is dense, 1 has gaps, and 2 is by columns.
			place := func(layout int) (stride, size int, at func(i int) int) {
				if layout == 2 {
					return rows + k%2, cols * (rows + k%2), func(i int) int { return i%cols*(rows+k%2) + i/cols }
				}
				return cols + layout, rows * (cols + layout), func(i int) int { return i/cols*(cols+layout) + i%cols }
			}
			indexLayout := (layout + k) % 3
			stride, size, at := place(layout)
			indexStride, indexSize, indexAt := place(indexLayout)
			stored, dense := sortAwkward[K](size), make([]K, rows*cols)
			for i, key := range stored {
				if layout == 1 && (key == 0 || math.IsNaN(float64(key))) { // a CPU has a faster way for rows without these
					stored[i] = K(i % 100)
				}
			}
			for i := range dense {
				dense[i] = stored[at(i)]
			}
			want, wantIndices := slices.Clone(stored), slices.Repeat([]I{guardValue}, indexSize)
			for i, from := range sortOrderWithin(dense, prefixes(slices.Repeat([]int{cols}, rows), 0, plus), down) {
				want[at(i)], wantIndices[indexAt(i)] = dense[from], I(from%cols)
			}
			keys := Matrix[K]{guarded(r, stored), rows, cols, stride, layout == 2}
			indices := Matrix[I]{poisoned[I](r, indexSize), rows, cols, indexStride, indexLayout == 2}
			what := fmt.Sprintf("%d×%d in layout %d", rows, cols, layout)
			check(r, ArgsortRows(r.Context(), indices, keys, sortOptions(r, down)...))
			sortExpect(r.T, "ArgsortRows of "+what, indices.Data, wantIndices, nil)
			sortExpect(r.T, "the keys of "+what, keys.Data, stored, nil)
			check(r, SortRows(r.Context(), keys, sortOptions(r, down)...))
			sortExpect(r.T, "SortRows of "+what, keys.Data, want, nil)
		}
	}
}

func TestSortRows(t *testing.T) {
	eachSortRig(t, func(r streamRig) {
		sortRun(r, 1, sortRowsOf[float32, int32], sortRowsOf[int32, int64], sortRowsOf[int8, uint32], sortRowsOf[uint16, int64], sortRowsOf[float64, int64])
	})
}

func TestSortRowsRefusesBadInput(t *testing.T) {
	ctx, c := t.Context(), sharedContext(t)
	a, b := upload(t, c, make([]int32, 12)), upload(t, c, make([]int32, 12))
	m := func(data *compute.Buffer[int32], rows, cols int) Matrix[int32] {
		return Matrix[int32]{Data: data, Rows: rows, Cols: cols}
	}
	isInvalid(t, SortRows(ctx, m(a, 4, 4)), "cannot hold")
	isInvalid(t, ArgsortRows(ctx, m(b, 3, 4), m(a, 4, 3)), "keys is 4×3, and indices 3×4")
	isInvalid(t, ArgsortRows(ctx, m(a, 3, 4), m(a, 3, 4)), "overlap")
}

func sortBothWays[K Number, I Index](lengths ...int) func(streamRig) {
	return func(r streamRig) {
		lengths := slices.Clone(lengths)
		if r.brief {
			lengths = []int{300}
		} else if r.Path == algo.WarpPath {
			lengths = append(lengths, 50, 1000, 5121, 100_003, 1<<20+1)
		}
		for i, n := range lengths {
			keys, down := sortAwkward[K](n), i%2 == 0
			order, want := sortOrderWithin(keys, []int{0, n}, down), make([]I, n)
			for i, from := range order {
				want[i] = I(from)
			}
			k, indices := guarded(r, keys), poisoned[I](r, n)
			check(r, Argsort(r.Context(), indices, k, sortOptions(r, down)...))
			sortExpect(r.T, "Argsort", indices, want, nil)
			check(r, Sort(r.Context(), k, sortOptions(r, down)...))
			sortExpect(r.T, "Sort", k, keys, order)
		}
	}
}

// The lengths reach each way in which Argsort finds room.
func TestSortDescending(t *testing.T) {
	eachSortRig(t, func(r streamRig) {
		few := 4
		if r.brief || testing.Short() {
			few = 1
		}
		sortRun(r, few, sortBothWays[float32, int64](40, 900, 900, 1, 40_001), sortBothWays[int64, int32](1<<17+1),
			sortBothWays[int8, int32](1<<20+1), sortBothWays[int64, int64](40_001), sortBothWays[int16, int32](),
			sortBothWays[uint16, int64](), sortBothWays[float64, uint32](), sortBothWays[uint8, int64](), sortBothWays[int32, int32]())
	})
}

// Few keys are merged where groups may wait for each other. They may on Intel's runtime, which lets CI test it.
func TestSortByMerging(t *testing.T) {
	if !testenv.Is(t, testenv.NVIDIA) && !testenv.Is(t, testenv.Intel) {
		t.Skip("work-groups may not wait for each other")
	}
	eachSortRig(t, func(r streamRig) {
		path := r.Path
		if path == algo.CPUPath {
			return
		}
		r.path = pretend(func(t *algo.Target) { t.Path, t.LookBackKeys, t.Limits.ComputeUnits = path, 1<<16, 128 })
		for i, lengths := range [][]int{nil, {1}, {3, 0, 1, 70}, {128, 1024, 1023, 0, 0, 1025}, {2, 20_000, 1, 700}, slices.Repeat([]int{0, 5, 17}, 300)} {
			offsets := prefixes(lengths, 5*(i%3), plus)
			n := offsets[len(lengths)] + 3
			sortCheckSegments[float32, uint8, int64](r, sortAwkward[float32](n), offsets, i%2 == 0, true)
			sortCheckSegments[int32, uint64, uint32](r, sortAwkward[int32](n), offsets, i%2 == 1, i != 3)
			sortCheckSegments[uint8, int16, int32](r, sortAwkward[uint8](n), offsets, i%2 == 0, true)
			sortCheckSegments[int64, int32, int32](r, sortAwkward[int64](n), offsets, i%2 == 0, true)
		}
		for _, n := range []int{64, 127, 128, 129, 1024, 1025, 4096, 8193, 1 << 16} {
			sortCheckPairs[int16](r.T, r.c, sortAwkward[uint32](n), r.path)
			sortCheckKeys(r.T, r.c, sortAwkward[float32](n), r.path)
			sortCheckIndices[int64](r.T, r.c, sortAwkward[int32](n), r.path)
		}
		sortCheckRows[float32, int32](r, [][2]int{{33, 64}, {9, 500}, {3, 5200}})
		sortCheckBadOffsets(r)
	})
}

// Keys that tie in their high digits make a CPU sort those runs again.
func TestSortRunsOfTies(t *testing.T) {
	eachSortRig(t, func(r streamRig) {
		if r.Path == algo.GPUPath {
			return
		}
		keys := sortRandom[int64](sortSize(t, 20_000, 600))
		for i, key := range keys {
			keys[i] = keys[i]&0xffffff | int64(i%(1+i/500*40))*0x0101010101<<24 ^ key&int64(i/19_000)<<63
		}
		sortCheckKeys(r.T, r.c, keys, r.path)
	})
}
