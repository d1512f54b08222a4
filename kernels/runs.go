package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/segment"
)

// ReduceByKey stores the first key of each run of equal keys, and the [Reduce] of the run's values, and returns
// the number of runs. The runs are those of [Unique], so -0 equals +0, and each NaN is a run. To bring all equal
// keys together, call [SortPairs] first.
//
// keys and values have one length. The rules for both destinations are those of [Filter], and they do not overlap each other.
// Results are the same on every run on one device, and with [Add] about as accurate as [Sum]. Scratch memory is at most 1% of the data.
func ReduceByKey[K, V Element](ctx context.Context, dstKeys *compute.Buffer[K], dstValues *compute.Buffer[V], keys *compute.Buffer[K], values *compute.Buffer[V],
	op Op[V], opts ...Option,
) (n int, err error) {
	return runFor(ctx, "kernels.ReduceByKey", opts, on(dstKeys, dstValues, keys, values), func(c *call) int {
		toKeys, to, by, from := algo.BufferOf(dstKeys), algo.BufferOf(dstValues), algo.BufferOf(keys), algo.BufferOf(values)
		c.sameLength("keys", by, "values", from)
		c.Fail(toKeys.CheckApart("values", from))
		c.Fail(to.CheckApart("values", from))
		runs := countRuns(c, "dstKeys", toKeys, "dstValues", to, "keys", by)
		segment.ReduceRuns(c.Call, runs, toKeys, to, by, from, op.checked(c))
		return c.FetchCount(runs)
	})
}

// RunLengths is [Unique] that also stores the length of each run. The rules for
// dst and lengths are those of [ReduceByKey]. I must be able to hold the length of src.
func RunLengths[T Element, I IndexElement](ctx context.Context, dst *compute.Buffer[T], lengths *compute.Buffer[I], src *compute.Buffer[T], opts ...Option) (n int, err error) {
	return runFor(ctx, "kernels.RunLengths", opts, on(dst, lengths, src), func(c *call) int {
		toKeys, to, from := algo.BufferOf(dst), algo.BufferOf(lengths), algo.BufferOf(src)
		if !algo.Holds(to.Type, from.Len) {
			c.Fail(algo.Invalid("a run may have %d elements, and lengths holds %s; use int64", from.Len, algo.GoName(to.Type)))
		}
		runs := countRuns(c, "dst", toKeys, "lengths", to, "src", from)
		segment.RunLengths(c.Call, runs, toKeys, to, from)
		return c.FetchCount(runs)
	})
}

// countRuns checks the two destinations, and returns the place for a number of runs that both must have room for.
func countRuns(c *call, name string, dst algo.Buffer, otherName string, other algo.Buffer, keysName string, keys algo.Buffer) algo.Count {
	c.Fail(dst.CheckApart(otherName, other))
	c.Fail(dst.CheckApart(keysName, keys))
	c.Fail(other.CheckApart(keysName, keys))
	room := dst.Len
	if other.Len < room {
		name, room = otherName, other.Len
	}
	return c.Within(c.Count(keys.Len), 0, room, func(runs int) error {
		return algo.Invalid("%s has room for %d elements, and there are %d runs", name, room, runs)
	})
}
