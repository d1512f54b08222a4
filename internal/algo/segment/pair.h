// The total of some elements that may span several segments. The first element of a segment is its head.
#pragma once
#include "operator.h"

// What a kernel stores; see Mode in segment.go.
enum { TOTALS, INCLUSIVE, EXCLUSIVE };

// A pair is two words of type WORD: the value of the elements from the last head on, and a tally. It is a
// vector, since Oclgrind cannot run all functions that return a struct.
typedef JOIN(WORD, 2) Pair;
typedef union {
    WORD word;
    T value;
} PairValue;

// A tally's lowest bit says that the value is of some elements. The others count the heads
// if COUNTS_HEADS is defined, and else say whether there is any.
#ifdef COUNTS_HEADS
#define TALLY_BITS (sizeof(WORD) == 4 ? 32 : 48)
#define ADD_HEADS +
#else
#define TALLY_BITS 8
#define ADD_HEADS |
#endif
#define HAS_VALUE(pair) (((pair).y & 1) != 0)
#define HEADS(pair) ((pair).y >> 1)

static T value_of(Pair pair) {
    PairValue x = {pair.x};
    return x.value;
}

// heads must fit the tally.
static Pair pair_of(T value, bool has_value, uint heads) {
    PairValue x = {0};
    x.value = value;
    return (Pair)(x.word, heads << 1 | has_value);
}

static Pair join(Pair a, Pair b) {
    Pair both = pair_of(MERGE(HAS_VALUE(a), value_of(a), HAS_VALUE(b), value_of(b)), false, 0);
    return HEADS(b) > 0 ? (Pair)(b.x, (a.y & ~(WORD)1) ADD_HEADS b.y) : (Pair)(both.x, a.y | b.y);
}

#ifndef WARP_PTX
// One group scans the tiles' totals in place, up a tree and down again, which keeps a sum's error small.
KERNEL scan_totals(OUTPUT(totals), long n) {
    OPEN(Pair, totals);
    int levels = 63 - clz(n);
    for (int round = 0; round < 2 * levels; round++) {
        bool up = round < levels;
        long distance = 1L << (up ? round : 2 * levels - 1 - round);
        for (long i = (2 * get_local_id(0) + (up ? 2 : 3)) * distance - 1; i < n; i += 2 * GROUP * distance) totals[i] = join(totals[i - distance], totals[i]);
#if GROUP > 1
        barrier(CLK_GLOBAL_MEM_FENCE);
#endif
    }
}
#endif
