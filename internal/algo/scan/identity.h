// The check of an exclusive scan's identity, which is its first result.
#pragma once
#include "operator.h"

#ifndef TRUE_IDENTITY
// Stores the first element, its combination with itself, and the same after the identity.
kernel void try_identity(OUTPUT(results), T identity KERNEL_PARAMETERS) {
    OPEN(T, results);
    OPEN_ARGUMENTS
    T x = results[0] = value_at(0 ARGUMENTS);
    results[1] = COMBINE(x, x);
    results[2] = COMBINE(COMBINE(identity, x), x);
}
#endif
