package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/radix"
)

// Sort puts keys in ascending order, with a stable radix sort.
//
// Floats go in the order of [slices.Sort]: NaNs come first, and -0 equals +0.
// Equal keys keep their order, and every key keeps its bits.
//
// It takes scratch memory for one copy of the data, and up to 15% and 3 MiB
// more. Bytes that are the same in all keys cost no time. If ctx ends first,
// the keys are all there, in some order, once the queue has drained.
func Sort[K Element](ctx context.Context, keys *compute.Buffer[K], opts ...Option) error {
	return run(ctx, "kernels.Sort", opts, on(keys), func(c *call) {
		radix.Sort(c.Call, radix.Data{Keys: sortColumn(c, keys)})
	})
}

// SortPairs sorts keys as [Sort] does, and moves each value with its key.
// The two buffers have the same length and do not overlap.
func SortPairs[K, V Element](ctx context.Context, keys *compute.Buffer[K], values *compute.Buffer[V], opts ...Option) error {
	return run(ctx, "kernels.SortPairs", opts, on(keys, values), func(c *call) {
		data := radix.Data{Keys: sortColumn(c, keys), Values: sortColumn(c, values)}
		c.Fail(sortCheckPair(data.Keys, data.Values, "values"))
		radix.Sort(c.Call, data)
	})
}

// Argsort sets indices to the positions of the keys in the order of [Sort], so
// keys[indices[0]] is the least, and leaves the keys as they are. The two
// buffers have the same length and do not overlap, and I holds the last position.
//
// Its scratch memory is that of [SortPairs] on the same buffers.
func Argsort[K Element, I IndexElement](ctx context.Context, indices *compute.Buffer[I], keys *compute.Buffer[K], opts ...Option) error {
	return run(ctx, "kernels.Argsort", opts, on(indices, keys), func(c *call) {
		to, from := sortColumn(c, indices), algo.BufferOf(keys)
		if c.Fail(sortCheckPair(from, to, "indices")); !algo.Holds(to.Type, max(0, from.Len-1)) {
			c.Fail(algo.Invalid("%T cannot index %d keys; use 64-bit indices", I(0), from.Len))
		}
		radix.Argsort(c.Call, to, from)
	})
}

// sortColumn takes a buffer that is to be rearranged.
func sortColumn(c *call, buffer compute.AnyBuffer) algo.Buffer {
	b := algo.BufferOf(buffer)
	if b.Access() != compute.ReadWrite {
		c.Fail(algo.Invalid("sorting reads and writes a buffer, and this one is %v", b.Access()))
	}
	return b
}

func sortCheckPair(keys, other algo.Buffer, name string) error {
	if keys.Len != other.Len {
		return algo.Invalid("there are %d keys and %d %s", keys.Len, other.Len, name)
	}
	if keys.Overlaps(other) {
		return algo.Invalid("the keys and the %s overlap", name)
	}
	return nil
}
