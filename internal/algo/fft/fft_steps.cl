// The steps before and after complex transforms that take several passes. A work-item
// makes element i of a row's width, and each row has so many work-groups.
#define V T
#include "fft_complex.h"

#define STEP_PARAMETERS OUTPUT(dst), INPUT(src), uint groups, ulong width
#define START_STEP \
    OPEN(T, dst); \
    OPEN(const T, src); \
    const ulong row = (uint)get_group_id(0) / groups, i = (get_group_id(0) - row * groups) * get_local_size(0) + get_local_id(0); \
    if (i >= width) return;

INLINE Complex read_complex(global const T *from, ulong at) { return complex_of(from[2 * at], from[2 * at + 1]); }

INLINE void write_complex(global T *to, ulong at, Complex z) { to[2 * at] = z.re, to[2 * at + 1] = z.im; }

// Multiplies the first count elements of each row, inner at a time, by the weights. The rest become 0. A sign of -1 conjugates.
kernel void weigh(STEP_PARAMETERS, ulong src_width, ulong count, INPUT(weights), ulong inner, T sign_in, T sign_out, T scale) {
    START_STEP
    OPEN(const Pair, weights);
    Complex z = complex_of(0, 0);
    if (i < count) {
        z = read_complex(src, row * src_width + i);
        z = times(complex_of(z.re, z.im * sign_in), weights[inner == 1 ? i : i / inner]);
    }
    write_complex(dst, row * width + i, complex_of(z.re * scale, z.im * (sign_out * scale)));
}

// The packed side has h elements in a row, and the spectrum one more.
kernel void untangle_rows(STEP_PARAMETERS, ulong h, INPUT(turns), uint shift, int inverse) {
    START_STEP
    OPEN(const Pair, turns);
    const ulong from = row * (inverse ? h + 1 : h), to = row * (inverse ? h : h + 1);
    Complex low = read_complex(src, from + i), high = read_complex(src, from + (i || inverse ? h - i : 0));
    Pair turn = pair_times(turns[low_row(i, shift)], turns[high_row(i, shift)]);
    if (inverse) turn.y = -turn.y;
    if (inverse && i == 0) low.im = high.im = 0;
    untangle(&low, &high, turn);
    write_complex(dst, to + i, low);
    if (2 * i != h && (i || !inverse)) write_complex(dst, to + h - i, high);
}

// The other four serve real rows of an odd length.

kernel void widen_real(STEP_PARAMETERS) {
    START_STEP
    write_complex(dst, row * width + i, complex_of(src[row * width + i], 0));
}

kernel void keep_half(STEP_PARAMETERS, ulong n) {
    START_STEP
    const Complex z = read_complex(src, row * n + i);
    write_complex(dst, row * width + i, complex_of(z.re, i ? z.im : 0));
}

kernel void mirror_half(STEP_PARAMETERS) {
    START_STEP
    const Complex z = read_complex(src, row * (width / 2 + 1) + min(i, width - i));
    write_complex(dst, row * width + i, complex_of(z.re, i == 0 ? 0 : 2 * i < width ? z.im : -z.im));
}

kernel void keep_real(STEP_PARAMETERS) {
    START_STEP
    dst[row * width + i] = src[2 * (row * width + i)];
}
