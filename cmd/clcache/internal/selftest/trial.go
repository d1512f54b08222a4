package selftest

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/kernels"
)

// A trial is one run of a check. It keeps the first failure, so a check need not stop for one.
type trial struct {
	ctx     context.Context
	context *compute.Context
	random  *rand.Rand // gives the same numbers on every run
	stored  bool       // see request.Stored
	input   string     // names the sizes in a failure
	err     error
}

func newTrial(ctx context.Context, c *compute.Context) *trial {
	return &trial{ctx: ctx, context: c, random: rand.New(rand.NewPCG(1, 2))}
}

// ok records err, and reports whether all is well so far.
func (t *trial) ok(err error) bool {
	if t.err == nil && err != nil {
		if t.err = err; t.input != "" {
			t.err = fmt.Errorf("%s: %w", t.input, err)
		}
	}
	return t.err == nil
}

// lengths returns two primes: one within a work-group's share, and one that
// spans many on every kind of device. A simulator would take minutes for a million.
func (t *trial) lengths() []int {
	if t.context.Device().Type() == devices.Other {
		return []int{61, 9001}
	}
	return []int{61, 1_000_003}
}

// eachLength makes a check of a test for one length.
func eachLength(test func(t *trial, n int)) func(*trial) {
	return func(t *trial) {
		for _, n := range t.lengths() {
			if t.input = fmt.Sprint(n, " elements"); t.err == nil {
				test(t, n)
			}
		}
	}
}

func generate[T any](n int, element func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = element(i)
	}
	return values
}

func isFloat[T kernels.Number]() bool { return T(1)/2 != 0 }

// whole returns integers from -limit to limit, which wrap around in a small or
// unsigned T. Floats add them exactly in any order, so results need no tolerance.
func whole[T kernels.Number](t *trial, n, limit int) []T {
	return generate(n, func(int) T { return T(t.random.IntN(2*limit+1) - limit) })
}

// spread returns numbers that use all the bits of T.
func spread[T kernels.Number](t *trial, n int) []T {
	if isFloat[T]() {
		return generate(n, func(int) T { return T(1000 * t.random.NormFloat64()) })
	}
	return generate(n, func(int) T { return T(t.random.Uint64()) })
}

// terms returns numbers whose sum is the same in any order.
func terms[T kernels.Number](t *trial, n int) []T {
	if isFloat[T]() {
		return whole[T](t, n, 1000)
	}
	return spread[T](t, n)
}

func upload[T any](t *trial, data []T) *compute.Buffer[T] {
	b, err := compute.Upload(t.ctx, t.context, data)
	t.ok(err)
	return b
}

// unwritten fills an output beforehand, so that an element which nothing writes shows.
const unwritten = 85

func output[T kernels.Number](t *trial, n int) *compute.Buffer[T] {
	return upload(t, generate(n, func(int) T { return unwritten }))
}

// A number is an element or an index.
type number interface{ kernels.Number | int }

// same takes NaN for equal to NaN.
func same[T number](a, b T) bool { return cmp.Compare(a, b) == 0 }

func expectValue[T number](t *trial, what string, got, want T) {
	if !same(got, want) {
		t.ok(fmt.Errorf("%s is %v, want %v", what, got, want))
	}
}

func expect[T kernels.Number](t *trial, name string, b *compute.Buffer[T], want []T) {
	expectWith(t, name, b, want, same)
}

func expectWith[T kernels.Number](t *trial, name string, b *compute.Buffer[T], want []T, agree func(got, want T) bool) {
	if t.err != nil {
		return
	}
	got, err := b.Download(t.ctx)
	if !t.ok(err) {
		return
	}
	first, wrong := 0, 0
	for i := len(want) - 1; i >= 0; i-- {
		if !agree(got[i], want[i]) {
			first, wrong = i, wrong+1
		}
	}
	if wrong > 0 {
		t.ok(fmt.Errorf("%s[%d] is %v, want %v (%d wrong)", name, first, got[first], want[first], wrong))
	}
}
