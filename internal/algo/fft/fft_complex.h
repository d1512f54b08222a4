// Complex arithmetic. T is float or double. V is T, or a vector that has one lane for each of several lines.
#pragma once
#include "common.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")

typedef JOIN(T, 2) Pair; // a complex number in memory
#ifdef LANES
typedef struct {
    V re, im;
} Complex;
#else
// Mesa 25 keeps an array of structs in memory that its driver for CPUs loses at a barrier.
typedef Pair Complex;
#define re x
#define im y
#endif

INLINE Complex complex_of(V re, V im) {
    Complex z;
    z.re = re, z.im = im;
    return z;
}

INLINE Complex conjugate(Complex z) { return complex_of(z.re, -z.im); }

INLINE Complex times(Complex z, Pair w) { return complex_of(z.re * w.x - z.im * w.y, z.re * w.y + z.im * w.x); }

INLINE Pair pair_times(Pair a, Pair b) { return (Pair)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// Real numbers x[0], x[1], ... are transformed as the h complex numbers x[0] + i x[1], ... Given that transform's
// elements k and h-k, this makes twice those of the real one, with turn = -i exp(-πi k/h).
// Between two conjugations it also goes the other way.
INLINE void untangle(Complex *low, Complex *high, Pair turn) {
    const Complex even = complex_of((*low).re + (*high).re, (*low).im - (*high).im);
    const Complex odd = times(complex_of((*low).re - (*high).re, (*low).im + (*high).im), turn);
    *low = complex_of(even.re + odd.re, even.im + odd.im);
    *high = complex_of(even.re - odd.re, odd.im - even.im);
}

// A table of twists has a row for each value of r's low bits, and then for its others.
// The root for r and k is the product of element k of these two rows.
INLINE uint low_row(uint r, uint shift) { return r & ((1u << shift) - 1); }
INLINE uint high_row(uint r, uint shift) { return (1u << shift) + (r >> shift); }
