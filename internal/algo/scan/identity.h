// The check of an exclusive scan's identity, which is its first result.
#pragma once
#include "operator.h"

#ifndef TRUE_IDENTITY
// Stores the first element, its combination with itself, and the same after the identity.
kernel void try_identity(global T *results, global const T *src, T identity) {
    T x = results[0] = src[0];
    results[1] = COMBINE(x, x);
    results[2] = COMBINE(COMBINE(identity, x), x);
}
#endif
