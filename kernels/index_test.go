package kernels

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestExpressionsReadAtAnIndex(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.unaligned = true
		ctx, n := r.Context(), r.long()/4
		codes, palette, remap := exactValues[uint8](r, n), exactValues[float32](r, 300), make([]int64, 256)
		for k := range remap {
			remap[k] = int64(r.random.IntN(300))
		}
		want := make([]float32, n)
		for i, code := range codes {
			want[i] = palette[remap[code]] + palette[7]
		}
		dst, args := poisoned[float32](r, n), Args{"c": guarded(r, codes), "palette": guarded(r, palette), "remap": guarded(r, remap)}
		const lookUp = "palette[remap[c]] + palette[7]"
		check(r, Map(ctx, dst, lookUp, args, r.path))
		holdsValues(r, "Map", dst, want)

		// Both tables fail, and the lowest index i decides.
		first := slices.Index(codes, codes[n/2])
		for _, bad := range []int64{300, -1, math.MinInt64} {
			remap[codes[first]] = bad
			args["remap"] = guarded(r, remap[:max(int(slices.Max(codes[:first+1]))+1, 200)])
			r.namesFirst(Map(ctx, dst, lookUp, args, r.path), fmt.Sprintf("palette[%d] is out of range for 300 elements, where i is %d", bad, first))
		}
	})
}

func TestIndicesInReductionsAndFilters(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		ctx, xs := r.Context(), exactValues[int32](r, r.long()/4)
		var rises []int32
		for i, x := range xs[1:] {
			if x > xs[i] {
				rises = append(rises, x)
			}
		}
		x, dst := guarded(r, xs), poisoned[int32](r, len(xs))
		const rising = "i >= k && x > x[i-1]"
		sameValue(r, "MapReduce", len(xs), must(MapReduce(ctx, Add[int](), rising, Args{"x": x, "k": 1}, r.path))(r), len(rises))
		holdsKept(r, "Filter", dst, must(Filter(ctx, dst, x, rising, Args{"k": 1}, r.path))(r), rises)
		isInvalid(r, errorOf(MapReduce(ctx, Add[int](), rising, Args{"x": x, "k": 0}, r.path)), "x[-1] is out of range")
		isInvalid(r, errorOf(Filter(ctx, dst, x, rising, Args{"k": 0}, r.path)), "x[-1] is out of range")
	})
}

func TestBadSubscripts(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	x, table := upload(t, c, []float32{1, 2}), upload(t, c, []float32{1, 2, 3})
	args := Args{"x": x, "t": table}
	for text, err := range map[string]error{
		"t[3] is out of range":  Map(ctx, x, "t[3]", args),
		"is no integer":         Map(ctx, x, "t[x]", args),
		"lengths differ":        Map(ctx, x, "t + t[0]", args),
		"read at other indices": Map(ctx, x, "x[1 - i] + t[0]", args),
		"no buffer":             errorOf(MapReduce(ctx, Add[float32](), "t[0]", Args{"t": table})),
		"t[0] is out of range":  Map(ctx, x, "t[i]", Args{"t": upload(t, c, []float32{})}),
	} {
		isInvalid(t, err, text)
	}
	err := Map(ctx, x, "t[i] +\n t[typo]", args)
	if _, ok := errors.AsType[*compute.BuildError](err); !ok || !strings.Contains(err.Error(), "expression:2:4") {
		t.Errorf("got %v", err)
	}
}

func TestMostArgumentsAreBuffers(t *testing.T) {
	c := sharedContext(t)
	data := make([]int16, 2*maxArgs)
	for i := range data {
		data[i] = int16(i)
	}
	whole, dst := upload(t, c, data), upload(t, c, []int32{0})
	args, terms := Args{}, []string{}
	for k := range maxArgs {
		args[fmt.Sprint("t", k)] = must(whole.Slice(k, k+2))(t)
		terms = append(terms, fmt.Sprintf("t%d[i+1]", k))
	}
	check(t, Map(t.Context(), dst, strings.Join(terms, "+"), args))
	if got := must(dst.Download(t.Context()))(t)[0]; got != maxArgs*(maxArgs+1)/2 {
		t.Errorf("got %d", got)
	}
}

func TestListingsShowExpressions(t *testing.T) {
	ctx, c := t.Context(), testenv.Context(t, compute.WithCache(cache.Dir(testenv.CacheDir(t))))
	x := upload(t, c, []int32{1})
	check(t, Map(ctx, x, "x /\n 2", Args{"x": x}))
	check(t, Map(ctx, x, "x /\n 2", Args{"x": x}, Named("app/halve */ \"")))
	must(Sum(ctx, x, Named("unused")))(t)
	var names []string
	for info, err := range c.Cache().List(ctx) {
		check(t, err)
		names = append(names, info.Name())
	}
	if slices.Sort(names); !slices.Equal(names, []string{"app/halve */ \": x / 2", "clkit-reduce", "kernels.Map: x / 2"}) {
		t.Errorf("got %q", names)
	}
}
