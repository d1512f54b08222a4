// A key's code is an unsigned integer that is less for the key that comes first, whatever
// its type and the direction. flip is selection.Flip.
#pragma once
#include "lanes.h"
#include "sort.h"

#define LAST_CODE ((KEY)~(KEY)0)

static inline KEY code_of(KEY key, KEY flip) { return ordered(key) ^ flip; }

static inline void store_index(global void *indices, int wide, long i, long index) {
    if (wide) ((global ulong *)indices)[i] = index;
    else ((global uint *)indices)[i] = index;
}

#if GROUP == 1 && LANES == 16
#define AS_V JOIN(as_, JOIN(KEY, LANES))

// code_of for a vector, since CPUs' compilers do not make that of the scalar code.
static inline V codes_of(V keys, KEY flip) {
#ifdef FLOAT_KEYS
    const KEY sign = SIGN, infinity = sizeof(KEY) == 2 ? 0x7c00 : sizeof(KEY) == 4 ? 0x7f800000 : (KEY)0x7ff0000000000000;
    V magnitude = keys & (KEY)~sign;
    keys = magnitude > infinity ? (V)0 : keys >= sign ? sign - magnitude : sign + magnitude;
#endif
    return keys ^ flip;
}

// A bit for each lane in which a comparison of vectors holds.
#define LANES_WHERE(comparison) lane_bits(convert_short16(comparison))
static inline uint lane_bits(short16 holds) {
    ushort16 a = as_ushort16(holds) & (ushort16)(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768);
    ulong2 b = as_ulong2(a.lo | a.hi);
    return (b.x | b.y) * 0x0001000100010001 >> 48;
}

// Has k go through the set bits, from the lowest.
#define EACH_BIT(bits) for (uint left = bits, k; k = 31 - clz(left & -left), left; left &= left - 1)
#endif
