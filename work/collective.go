package work

// This file is translated like a user's, so devices combine values in the same order as Run does.

// Number lists the types of integers and floats.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | Float
}

// Add is an operator for [Reduce] and the scans.
func Add[T Number](a, b T) T { return a + b }

// Min is Go's min as an operator.
func Min[T Number](a, b T) T { return min(a, b) }

// Max is Go's max as an operator.
func Max[T Number](a, b T) T { return max(a, b) }

// Reduce combines the x of all work-items in the group, and returns the result to each:
//
//	total := work.Reduce(it, x[i], work.Add)
//
// op is associative, and its first operand comes from the lower IDs, with dimension 0 counting
// fastest. Like [Item.Barrier], which it includes, every work-item of the group must reach the call.
func Reduce[T any](it Item, x T, op func(a, b T) T) T {
	values, _ := scanChunks(it, x, op)
	total := values[len(values)-1]
	it.Barrier()
	return total
}

// InclusiveScan is [Reduce] of the work-items up to and including this one.
func InclusiveScan[T any](it Item, x T, op func(a, b T) T) T {
	values, own := scanChunks(it, x, op)
	total := prefix(values, own, op)
	it.Barrier()
	return total
}

// ExclusiveScan is [Reduce] of the work-items before this one. The first gets identity.
func ExclusiveScan[T any](it Item, x T, op func(a, b T) T, identity T) T {
	values, own := scanChunks(it, x, op)
	total := identity
	if own > 0 {
		total = prefix(values, own-1, op)
	}
	it.Barrier()
	return total
}

// chunk is near the root of a usual group's size. It is odd so that a GPU's work-items use different banks of memory.
const chunk = 17

// scanChunks returns the group's values, scanned within chunks, and the caller's place among
// them. The last value of each chunk also covers all earlier chunks.
func scanChunks[T any](it Item, x T, op func(a, b T) T) (values []T, own int) {
	values = scratch[T](it)
	own = (it.Local(2)*it.LocalSize(1)+it.Local(1))*it.LocalSize(0) + it.Local(0)
	values[own] = x
	it.Barrier()
	for k := own*chunk + 1; k < min((own+1)*chunk, len(values)); k++ {
		values[k] = op(values[k-1], values[k])
	}
	it.Barrier()
	for start := chunk; own == 0 && start < len(values); start += chunk {
		last := min(start+chunk, len(values)) - 1
		values[last] = op(values[start-1], values[last])
	}
	it.Barrier()
	return values, own
}

// prefix completes the k-th value of scanChunks.
func prefix[T any](values []T, k int, op func(a, b T) T) T {
	if start := k - k%chunk; start > 0 && k < min(start+chunk, len(values))-1 {
		return op(values[start-1], values[k])
	}
	return values[k]
}
