// Keys and digits. KEY is the unsigned type of the keys' size, whatever they
// stand for; FLOAT_KEYS is defined for floats, and VALUE for pairs.
//
// Keys sort as ordered(key) ^ flip does. The flip has the sign bit for signed integers, and is inverted to descend.
#pragma once
#include "common.h"

#define BINS 256
#define DIGITS ((uint)sizeof(KEY))
#define SIGN ((KEY)1 << (8 * sizeof(KEY) - 1))
#define INFINITE ((KEY)(DIGITS == 2 ? 0x7c00 : DIGITS == 4 ? 0x7f800000 : 0x7ff0000000000000))

#ifdef VALUE
#define PAIRS 1
#else
#define PAIRS 0
#define VALUE uchar
#endif

// ordered_float maps floats to unsigned integers in the same order, with one image
// for both zeros and the lowest for all NaNs.
static inline KEY ordered_float(KEY key) {
	KEY magnitude = key & ~SIGN;
	return magnitude > INFINITE ? 0 : key & SIGN ? SIGN - magnitude : SIGN + magnitude;
}

#ifdef FLOAT_KEYS
#define ordered ordered_float
#else
#define ordered(key) (key)
#endif

// image_of is for programs that serve floats and integers alike.
static inline KEY image_of(KEY key, int floats, KEY flip) { return (floats ? ordered_float(key) : key) ^ flip; }

static inline uint digit_of(KEY key, uint shift) { return (uint)(ordered(key) >> shift) % BINS; }

// nonzero_digits has a bit set for each digit of x that is not 0.
static inline uint nonzero_digits(KEY x) {
	uint set = 0;
	for (uint i = 0; i < DIGITS; i++) set |= (uint)((uchar)(x >> 8 * i) != 0) << i;
	return set;
}

// The host enqueues a pass for each digit, to and fro, without knowing which digits vary. Pass k sorts by the k-th
// that does. If there is none it does nothing, except that the first such pass copies keys that are in the spare memory.
#define NO_DIGIT (-1)
#define HIGHEST_PASS (-1) // by the highest digit that varies, or else the lowest

static inline int digit_of_pass(uint varying, int pass) {
	if (pass == HIGHEST_PASS) return 31 - (int)clz(varying | 1);
	for (int k = 0; k < pass; k++) varying &= varying - 1;
	return 31 - (int)clz(varying & -varying);
}

static inline bool pass_copies(uint varying, int pass, int homeward) { return homeward && pass == popcount(varying); }

// The arguments that every scatter starts with. The pass is homeward if it reads the spare memory.
// Each buffer costs the host time, so a pass without values takes none.
#if PAIRS
#define PASS_PARAMETERS OUTPUT(keys_out), INPUT(keys_in), OUTPUT(values_out), INPUT(values_in), int pass, int homeward
#define OPEN_VALUES OPEN(VALUE, values_out); OPEN(const VALUE, values_in)
#else
#define PASS_PARAMETERS OUTPUT(keys_out), INPUT(keys_in), int pass, int homeward
#define OPEN_VALUES global VALUE *values_out = (global VALUE *)keys_out; global const VALUE *values_in = (global const VALUE *)keys_in
#endif
#define OPEN_PASS OPEN(KEY, keys_out); OPEN(const KEY, keys_in); OPEN_VALUES

#define COPY_ELEMENTS(begin, end)                                                   \
	for (long i = (begin) + get_local_id(0); i < (end); i += GROUP) {               \
		keys_out[i] = keys_in[i];                                                   \
		if (PAIRS) values_out[i] = values_in[i];                                    \
	}

// These take an element of a size that is known only as the kernel runs.
static inline ulong load_sized(global const void *from, int size, long i) {
	return size == 4 ? ((global const uint *)from)[i] : size == 8 ? ((global const ulong *)from)[i]
	     : size == 2 ? ((global const ushort *)from)[i] : ((global const uchar *)from)[i];
}

static inline void store_sized(global void *to, int size, long i, ulong x) {
	if (size == 4) ((global uint *)to)[i] = x;
	else if (size == 8) ((global ulong *)to)[i] = x;
	else if (size == 2) ((global ushort *)to)[i] = x;
	else ((global uchar *)to)[i] = x;
}
