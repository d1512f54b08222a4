// What the passes for GPUs and CPUs share. pass.go defines:
//
//   LENGTH                  of the complex transform of one line
//   SIZE                    of the butterflies' transform; if it is greater, they convolve with a chirp
//   IN_FLOATS, OUT_FLOATS   in one line
//   FROM_REAL, TO_REAL      one side is real, and the other holds half of the spectrum
//   PACKED                  the real side is taken as LENGTH complex numbers
//   ROWS_IN, ROWS_OUT       the inner axis of that side is 1
//   TWISTED                 results are multiplied by the roots of a longer transform
//   TWISTS                  in a row of those roots
//   CHIRP, SPECTRUM, TURNS  where those constants start in the table
//
// Each side is (outer, length, inner), and has outer * inner lines. sign is -1 to conjugate what is read
// and what is written, which makes the transform an inverse one. Results are multiplied by scale.
#pragma once
#include "fft_complex.h"

#define CONVOLVES (SIZE > LENGTH)
// Floats in an element.
#define IN_PARTS (FROM_REAL && !PACKED ? 1 : 2)
#define OUT_PARTS (TO_REAL && !PACKED ? 1 : 2)

#define PASS_PARAMETERS \
    OUTPUT(dst), INPUT(src), INPUT(table), INPUT(twist), uint shift, uint lines, uint inner_in, uint inner_out, T sign, T scale

// The float at which a line starts.
INLINE ulong line_start(uint line, uint floats, uint inner, bool rows) {
    if (rows) return (ulong)line * floats;
    const uint first = line / inner * inner;
    return (ulong)first * floats + 2 * (ulong)(line - first);
}

// A line's position on the axis that later passes transform.
INLINE uint twist_of(uint line, uint inner_in, uint inner_out) { return ROWS_OUT ? line % inner_in : line % inner_in / inner_out; }
