package kernels

import (
	"context"
	"errors"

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
func Sort[K Number](ctx context.Context, keys *compute.Buffer[K], opts ...Option) error {
	return run(ctx, "Sort", opts, on(keys), func(c *algo.Call) error {
		data, err := sortColumn(keys)
		if err != nil {
			return err
		}
		return radix.Sort(c, algo.TypeOf[K](), 0, keys.Len(), radix.Data{Keys: data, Values: data})
	})
}

// SortPairs sorts keys as [Sort] does, and moves each value with its key.
// The two buffers have the same length and do not overlap.
func SortPairs[K, V Number](ctx context.Context, keys *compute.Buffer[K], values *compute.Buffer[V], opts ...Option) error {
	return run(ctx, "SortPairs", opts, on(keys, values), func(c *algo.Call) error {
		keyBytes, keysErr := sortColumn(keys)
		valueBytes, valuesErr := sortColumn(values)
		if err := errors.Join(keysErr, valuesErr, sortCheckPair(keys, values, "values")); err != nil {
			return err
		}
		return radix.Sort(c, algo.TypeOf[K](), algo.TypeOf[V]().Size, keys.Len(), radix.Data{Keys: keyBytes, Values: valueBytes})
	})
}

// Argsort sets indices to the positions of the keys in the order of [Sort], so
// keys[indices[0]] is the least, and leaves the keys as they are. The two
// buffers have the same length and do not overlap, and I holds the last position.
//
// Its scratch memory is that of [SortPairs] on the same buffers.
func Argsort[K Number, I Index](ctx context.Context, indices *compute.Buffer[I], keys *compute.Buffer[K], opts ...Option) error {
	return run(ctx, "Argsort", opts, on(indices, keys), func(c *algo.Call) error {
		keyBytes, keysErr := compute.Cast[byte](keys)
		indexBytes, indicesErr := sortColumn(indices)
		if err := errors.Join(keysErr, indicesErr, sortCheckPair(keys, indices, "indices")); err != nil {
			return err
		}
		if last := keys.Len() - 1; last > 0 && int(I(last)) != last {
			return algo.Invalid("%T cannot index %d keys; use 64-bit indices", I(0), keys.Len())
		}
		return radix.Argsort(c, algo.TypeOf[K](), algo.TypeOf[I]().Size, keys.Len(), radix.Data{Keys: keyBytes, Values: indexBytes})
	})
}

// sortColumn returns the bytes of a buffer that is to be rearranged.
func sortColumn[T Number](b *compute.Buffer[T]) (*compute.Buffer[byte], error) {
	if b.Access() != compute.ReadWrite {
		return nil, algo.Invalid("sorting reads and writes a buffer, and this one is %v", b.Access())
	}
	return compute.Cast[byte](b)
}

func sortCheckPair[K Number](keys *compute.Buffer[K], other compute.AnyBuffer, name string) error {
	if keys.Len() != other.Len() {
		return algo.Invalid("there are %d keys and %d %s", keys.Len(), other.Len(), name)
	}
	if keys.Overlaps(other) {
		return algo.Invalid("the keys and the %s overlap", name)
	}
	return nil
}
