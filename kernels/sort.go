package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/radix"
)

// Sort puts keys in ascending or [Descending] order, with a stable radix sort.
//
// Floats go in the order of [slices.Sort]: NaNs come first, and -0 equals +0.
// Equal keys keep their order, and every key keeps its bits.
//
// It takes scratch memory for one copy of the data, and up to 15% and 3 MiB
// more. Bytes that are the same in all keys cost next to no time. If ctx ends first,
// the keys are all there, in some order, once the queue has drained.
func Sort[K Element](ctx context.Context, keys *compute.Buffer[K], opts ...Option) error {
	return runOrdered(ctx, "kernels.Sort", opts, on(keys), func(c *call) {
		radix.Sort(c.Call, c.toSort(keys))
	})
}

// SortPairs sorts keys as [Sort] does, and moves each value with its key.
// The two buffers have the same length and do not overlap.
func SortPairs[K, V Element](ctx context.Context, keys *compute.Buffer[K], values *compute.Buffer[V], opts ...Option) error {
	return runOrdered(ctx, "kernels.SortPairs", opts, on(keys, values), func(c *call) {
		radix.Sort(c.Call, c.pairsToSort(keys, values))
	})
}

// Argsort sets indices to the positions of the keys in the order of [Sort], so
// keys[indices[0]] is the least, and leaves the keys as they are. The two
// buffers have the same length and do not overlap, and I holds the last position.
//
// Its scratch memory is that of [SortPairs] on the same buffers. Beyond 1 MiB of keys, 64-bit
// indices are faster than 32-bit ones, as their buffer has room to work in.
func Argsort[K Element, I IndexElement](ctx context.Context, indices *compute.Buffer[I], keys *compute.Buffer[K], opts ...Option) error {
	return runOrdered(ctx, "kernels.Argsort", opts, on(indices, keys), func(c *call) {
		to, from := sortColumn(c, indices), algo.BufferOf(keys)
		c.Fail(sortCheckPair(from, to, "indices"))
		c.Fail(sortCheckIndexType(to, from.Len))
		radix.Argsort(c.Call, radix.Data{Keys: from, Values: to, Descending: c.order == descending})
	})
}

// SortRows sorts each row of keys as [Sort] does. For the columns, pass keys.T().
//
// Its scratch memory is at most that of Sort on as many keys, except that a
// lone row whose elements lie apart takes two copies.
func SortRows[K Element](ctx context.Context, keys Matrix[K], opts ...Option) error {
	return runOrdered(ctx, "kernels.SortRows", opts, on(keys.Data), func(c *call) {
		sortColumn(c, keys.Data)
		if m, err := keys.view("keys"); !c.Fail(err) {
			radix.SortMatrix(c.Call, m, c.order == descending)
		}
	})
}

// ArgsortRows is [Argsort] for each row: it sets a row of indices to the columns of that
// row's keys in sorted order. The matrices have one shape, and their buffers do not overlap.
//
// Its scratch memory is at most that of Argsort on as many keys, except that a
// lone row whose elements lie apart takes two copies.
func ArgsortRows[K Element, I IndexElement](ctx context.Context, indices Matrix[I], keys Matrix[K], opts ...Option) error {
	return runOrdered(ctx, "kernels.ArgsortRows", opts, on(indices.Data, keys.Data), func(c *call) {
		to, errTo := indices.view("indices")
		from, errFrom := keys.view("keys")
		switch {
		case c.Fail(errors.Join(errTo, errFrom)):
		case to.Rows != from.Rows || to.Cols != from.Cols:
			c.Fail(algo.Invalid("keys is %v, and indices %v", from, to))
		case sortColumn(c, indices.Data).Overlaps(from.Data):
			c.Fail(algo.Invalid("the keys and the indices overlap"))
		default:
			c.Fail(sortCheckIndexType(to.Data, from.Cols))
			radix.ArgsortMatrix(c.Call, to, from, c.order == descending)
		}
	})
}

// SortSegments sorts each segment keys[offsets[s]:offsets[s+1]] as [Sort] does. Segments may
// be empty, and keys outside them stay as they are. offsets does not overlap the keys.
//
// If an offset is out of range or less than the one before it, the error names the
// first such, and no key has moved. The scratch memory is at most that of Sort.
func SortSegments[K Element, I IndexElement](ctx context.Context, keys *compute.Buffer[K], offsets *compute.Buffer[I], opts ...Option) error {
	return runOrdered(ctx, "kernels.SortSegments", opts, on(keys, offsets), func(c *call) {
		c.sortSegments(c.toSort(keys), algo.BufferOf(offsets))
	})
}

// SortPairsSegments sorts keys as [SortSegments] does, and moves each value with its key.
// keys and values have the same length, and none of the buffers overlap.
func SortPairsSegments[K, V Element, I IndexElement](ctx context.Context, keys *compute.Buffer[K], values *compute.Buffer[V], offsets *compute.Buffer[I], opts ...Option) error {
	return runOrdered(ctx, "kernels.SortPairsSegments", opts, on(keys, values, offsets), func(c *call) {
		c.sortSegments(c.pairsToSort(keys, values), algo.BufferOf(offsets))
	})
}

func (c *call) sortSegments(data radix.Data, offsets algo.Buffer) {
	if offsets.Overlaps(data.Keys) || offsets.Overlaps(data.Values) {
		c.Fail(algo.Invalid("the offsets overlap what is sorted"))
	}
	radix.SortSegments(c.Call, data, c.Offsets(offsets, data.Keys.Len))
}

func (c *call) toSort(keys compute.AnyBuffer) radix.Data {
	return radix.Data{Keys: sortColumn(c, keys), Descending: c.order == descending}
}

func (c *call) pairsToSort(keys, values compute.AnyBuffer) radix.Data {
	data := c.toSort(keys)
	data.Values = sortColumn(c, values)
	c.Fail(sortCheckPair(data.Keys, data.Values, "values"))
	return data
}

func sortCheckIndexType(indices algo.Buffer, keys int) error {
	if !algo.Holds(indices.Type, max(0, keys-1)) {
		return algo.Invalid("%s cannot index %d keys; use 64-bit indices", algo.GoName(indices.Type), keys)
	}
	return nil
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
