package selftest

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// An operator is an Op with its counterpart in Go, and data that suits it.
type operator[T kernels.Number] struct {
	kernels.Op[T]
	apply func(a, b T) T
	data  func(t *trial, n int) []T
}

func addition[T kernels.Number]() operator[T] {
	return operator[T]{kernels.Add[T](), func(a, b T) T { return a + b }, terms[T]}
}

// composition chains functions x → mx + c modulo 2¹⁶, with m in the high half and
// c in the low one. It does not commute, so elements taken out of order show.
func composition() operator[uint32] {
	return operator[uint32]{
		Op:    kernels.Op[uint32]{Expr: "((a >> 16) * (b >> 16) << 16) | ((a * (b >> 16) + b) & 0xffff)", Identity: 1 << 16},
		apply: func(a, b uint32) uint32 { return (a>>16)*(b>>16)<<16 | (a*(b>>16)+b)&0xffff },
		data: func(t *trial, n int) []uint32 {
			return generate(n, func(int) uint32 { return t.random.Uint32() | 1<<16 }) // an even m would erase the past
		},
	}
}

// prefixes returns the combinations of the first 0, 1, … len(x) elements.
func (op operator[T]) prefixes(x []T) []T {
	all := append(make([]T, 0, len(x)+1), op.Identity)
	for i, value := range x {
		all = append(all, op.apply(all[i], value))
	}
	return all
}

// The number of elements in a scan's first result.
const exclusive, inclusive = 0, 1

type scanner[T kernels.Number] func(ctx context.Context, dst, src *compute.Buffer[T], op kernels.Op[T], opts ...kernels.Option) error

func scan[T kernels.Number](onDevice scanner[T], op operator[T], first int) func(*trial, int) {
	return func(t *trial, n int) {
		x, dst := op.data(t, n), output[T](t, n)
		t.ok(onDevice(t.ctx, dst, upload(t, x), op.Op))
		expect(t, "dst", dst, op.prefixes(x)[first:first+n])
	}
}
