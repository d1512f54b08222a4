package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
)

// Sort puts keys in ascending order, with a stable radix sort.
//
// Floats go in the order of [slices.Sort]: NaNs come first, and -0 equals +0.
// Equal keys keep their order, and every key keeps its bits.
//
// It takes scratch memory for one copy of the data, and up to 15% and 3 MiB
// more. Bytes that are the same in all keys cost no time. If ctx ends first,
// the keys are all there, in some order, once the queue has drained.
func Sort[K Number](ctx context.Context, keys *compute.Buffer[K], opts ...Option) error {
	return run(ctx, "Sort", opts, on(keys), func(c *call) error {
		data, err := sortColumn(keys)
		if err != nil {
			return err
		}
		return sortInPlace(c, elementOf[K](), 0, keys.Len(), sortData{data, data})
	})
}

// SortPairs sorts keys as [Sort] does, and moves each value with its key.
// The two buffers have the same length and do not overlap.
func SortPairs[K, V Number](ctx context.Context, keys *compute.Buffer[K], values *compute.Buffer[V], opts ...Option) error {
	return run(ctx, "SortPairs", opts, on(keys, values), func(c *call) error {
		keyBytes, keysErr := sortColumn(keys)
		valueBytes, valuesErr := sortColumn(values)
		if err := errors.Join(keysErr, valuesErr, sortCheckPair(keys, values, "values")); err != nil {
			return err
		}
		return sortInPlace(c, elementOf[K](), elementOf[V]().size, keys.Len(), sortData{keyBytes, valueBytes})
	})
}

// Argsort sets indices to the positions of the keys in the order of [Sort], so
// keys[indices[0]] is the least, and leaves the keys as they are. The two
// buffers have the same length and do not overlap, and I holds the last position.
//
// Its scratch memory is that of [SortPairs] on the same buffers.
func Argsort[K Number, I Index](ctx context.Context, indices *compute.Buffer[I], keys *compute.Buffer[K], opts ...Option) error {
	return run(ctx, "Argsort", opts, on(indices, keys), func(c *call) error {
		keyBytes, keysErr := compute.Cast[byte](keys)
		indexBytes, indicesErr := sortColumn(indices)
		if err := errors.Join(keysErr, indicesErr, sortCheckPair(keys, indices, "indices")); err != nil {
			return err
		}
		if last := keys.Len() - 1; last > 0 && int(I(last)) != last {
			return invalid("%T cannot index %d keys; use 64-bit indices", I(0), keys.Len())
		}
		return sortIndices(c, elementOf[K](), elementOf[I]().size, keys.Len(), sortData{keyBytes, indexBytes})
	})
}

// sortColumn returns the bytes of a buffer that is to be rearranged.
func sortColumn[T Number](b *compute.Buffer[T]) (*compute.Buffer[byte], error) {
	if b.Access() != compute.ReadWrite {
		return nil, invalid("sorting reads and writes a buffer, and this one is %v", b.Access())
	}
	return compute.Cast[byte](b)
}

func sortCheckPair[K Number](keys *compute.Buffer[K], other compute.AnyBuffer, name string) error {
	if keys.Len() != other.Len() {
		return invalid("there are %d keys and %d %s", keys.Len(), other.Len(), name)
	}
	if keys.Overlaps(other) {
		return invalid("the keys and the %s overlap", name)
	}
	return nil
}

func sortInPlace(c *call, key element, valueSize, n int, data sortData) error {
	if err := c.supports(key); err != nil || n < 2 {
		return err
	}
	s, err := newSorter(c, key, valueSize, n)
	if err != nil {
		return err
	}
	return s.sort(data)
}

// sortIndices sorts by the keys' lower halves and then by their upper halves.
// Two buffers of halves take the room of one copy, where whole keys would take two.
func sortIndices(c *call, key element, indexSize, n int, data sortData) error {
	if err := c.supports(key); err != nil || n == 0 {
		return err
	}
	extract := func(to sortData, shift int) error {
		group := min(256, c.limits.MaxWorkGroup, c.limits.MaxWorkItems[0])
		return c.launch(sortPiecesProgram(key, indexSize), "extract", compute.Grid(ceilDiv(n, group)*group).Local(group),
			to.keys, to.values, data.keys, uint64(n), shift, sortLowestDigit(key))
	}
	if key.size == 1 { // one pass, which can read the keys where they are
		s, err := newSorter(c, key, indexSize, n)
		if err != nil {
			return err
		}
		if err := extract(s.spare, 0); err != nil {
			return err
		}
		if err := s.survey(data.keys); err != nil {
			return err
		}
		return s.pass(sortData{s.spare.keys, data.values}, sortData{data.keys, s.spare.values}, 0, 0)
	}

	half := sortPiece(key)
	s, err := newSorter(c, half, indexSize, n)
	if err != nil {
		return err
	}
	halves, err := scratch[byte](c, n*half.size)
	if err != nil {
		return err
	}
	for _, shift := range []int{0, 8 * half.size} {
		pairs := sortData{halves, data.values}
		if err := extract(pairs, shift); err != nil {
			return err
		}
		if err := s.sort(pairs); err != nil {
			return err
		}
	}
	return nil
}
