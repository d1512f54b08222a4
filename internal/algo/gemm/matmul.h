// What the matrix products share. T is the element type, unsigned for integers
// so that it wraps, and WIDTH the number of lanes in a vector.
//
// Both factors come packed in panels: a panel holds a few rows of a, or columns
// of b, with those for one step along the depth side by side. Panels are padded
// with zeros, so only the writing of c has to mind the edges.
#pragma once
#include "common.h"

#pragma OPENCL FP_CONTRACT ON

// All arithmetic is on vectors, since narrow scalars would be promoted to int and overflow.
typedef JOIN(T, WIDTH) vector;
#define load_vector JOIN(vload, WIDTH)
#define store_vector JOIN(vstore, WIDTH)

typedef union {
    vector whole;
    T lane[WIDTH];
} lanes;

// Sets the elements at c, of which there are room, to alpha * sum + beta * c.
static inline void update(global T *c, long room, vector sum, T alpha, T beta) {
    sum *= (vector)(alpha);
    if (room >= WIDTH) {
        if (beta != 0) sum += (vector)(beta) * load_vector(0, c);
        if ((size_t)c % sizeof(vector) == 0) *(global vector *)c = sum;
        else store_vector(sum, 0, c);
        return;
    }
    lanes edge = {(vector)(0)};
    if (beta != 0) {
#pragma unroll
        for (int i = 0; i < WIDTH - 1; i++)
            if (i < room) edge.lane[i] = c[i];
        sum += (vector)(beta) * edge.whole;
    }
    edge.whole = sum;
#pragma unroll
    for (int i = 0; i < WIDTH - 1; i++)
        if (i < room) c[i] = edge.lane[i];
}
