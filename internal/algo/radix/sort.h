// Keys and digits. KEY is the unsigned type of the keys' size, whatever they
// stand for; FLOAT_KEYS is defined for floats, and VALUE for pairs.
#pragma once
#include "common.h"

#define BINS 256
#define SIGN ((KEY)1 << (8 * sizeof(KEY) - 1))

#ifdef VALUE
#define PAIRS 1
#else
#define PAIRS 0
#define VALUE uchar
#endif

// ordered maps floats to unsigned integers in the same order, with one image
// for both zeros and the lowest for all NaNs.
static inline KEY ordered(KEY key) {
#ifdef FLOAT_KEYS
	const KEY infinity = sizeof(KEY) == 2 ? 0x7c00 : sizeof(KEY) == 4 ? 0x7f800000 : (KEY)0x7ff0000000000000;
	KEY magnitude = key & ~SIGN;
	return magnitude > infinity ? 0 : key & SIGN ? SIGN - magnitude : SIGN + magnitude;
#else
	return key;
#endif
}

static inline uint digit_of(KEY key, uint shift) { return (uint)(ordered(key) >> shift) % BINS; }

// nonzero_digits has a bit set for each digit of x that is not 0.
static inline uint nonzero_digits(KEY x) {
	uint set = 0;
	for (uint i = 0; i < sizeof(KEY); i++) set |= (uint)((uchar)(x >> 8 * i) != 0) << i;
	return set;
}
