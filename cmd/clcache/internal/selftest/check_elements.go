package selftest

import (
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

func mapping[T kernels.Number](t *trial, n int) {
	x, y, dst := whole[T](t, n, 1<<20), whole[T](t, n, 1<<20), output[T](t, n)
	t.ok(kernels.Map(t.ctx, dst, "i % 3 ? a*x + y : x - y", kernels.Args{"a": T(3), "x": upload(t, x), "y": upload(t, y)}))
	expect(t, "dst", dst, generate(n, func(i int) T {
		if i%3 != 0 {
			return 3*x[i] + y[i]
		}
		return x[i] - y[i]
	}))
}

func permutation[I kernels.Index](t *trial, n int) []I {
	order := t.random.Perm(n)
	return generate(n, func(i int) I { return I(order[i]) })
}

func gathered[T any, I kernels.Index](src []T, indices []I) []T {
	return generate(len(indices), func(i int) T { return src[indices[i]] })
}

func gather[T kernels.Number, I kernels.Index](t *trial, n int) {
	src, indices, dst := spread[T](t, n), permutation[I](t, n), output[T](t, n)
	t.ok(kernels.Gather(t.ctx, dst, upload(t, src), upload(t, indices)))
	expect(t, "dst", dst, gathered(src, indices))
}

func scatter[T kernels.Number, I kernels.Index](t *trial, n int) {
	want, indices, dst := spread[T](t, n), permutation[I](t, n), output[T](t, n)
	t.ok(kernels.Scatter(t.ctx, dst, upload(t, gathered(want, indices)), upload(t, indices)))
	expect(t, "dst", dst, want)
}

func filter[T kernels.Number](t *trial, n int) {
	src, dst := spread[T](t, n), output[T](t, n)
	count, err := kernels.Filter(t.ctx, dst, upload(t, src), "x > limit", kernels.Args{"limit": T(20)})
	t.ok(err)
	expectKept(t, dst, count, slices.DeleteFunc(src, func(x T) bool { return x <= 20 }))
}

func partition[T kernels.Number](t *trial, n int) {
	src, dst, rest := spread[T](t, n), output[T](t, n), output[T](t, n)
	count, err := kernels.Partition(t.ctx, dst, rest, upload(t, src), "x > limit", kernels.Args{"limit": T(20)})
	t.ok(err)
	expectKept(t, dst, count, slices.DeleteFunc(slices.Clone(src), func(x T) bool { return x <= 20 }))
	expectKept(t, rest, n-count, slices.DeleteFunc(src, func(x T) bool { return x > 20 }))
}

func unique[T kernels.Number](t *trial, n int) {
	src, dst := whole[T](t, n, 1), output[T](t, n)
	count, err := kernels.Unique(t.ctx, dst, upload(t, src))
	t.ok(err)
	expectKept(t, dst, count, slices.Compact(src))
}

// expectKept also checks that the rest of dst is as it was.
func expectKept[T kernels.Number](t *trial, dst *compute.Buffer[T], count int, want []T) {
	expectValue(t, "the count", count, len(want))
	for len(want) < dst.Len() {
		want = append(want, unwritten)
	}
	expect(t, "dst", dst, want)
}
