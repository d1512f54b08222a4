// A recipe's operator over the lanes of a vector.
#pragma once
#include "lanes.h"

// Combines the lanes in order, as a tree.
static T fold(V v) {
    Lanes x = {v};
#pragma unroll
    for (int width = 1; width < LANES; width *= 2) {
#pragma unroll
        for (int k = 0; k < LANES; k += 2 * width) x.at[k] = clkit_combine(x.at[k], x.at[k + width]);
    }
    return x.at[0];
}

// Scans the lanes, starting from *running, which it advances.
static V scan_lanes(V v, T *running, int exclusive) {
    Lanes x = {v};
#pragma unroll
    for (int k = 0; k < LANES; k++) {
        T before = *running;
        *running = clkit_combine(before, x.at[k]);
        x.at[k] = exclusive ? before : *running;
    }
    return x.all;
}

// Combines a with each lane.
static V prepend(T a, V v) {
    Lanes x = {v};
#pragma unroll
    for (int k = 0; k < LANES; k++) x.at[k] = clkit_combine(a, x.at[k]);
    return x.all;
}
