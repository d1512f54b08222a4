// The loops of a fused kernel. A work-group has GROUP work-items, each of which takes STEPS vectors of LANES elements at a time.
//
// The lanes go along a dimension of `length` elements, in `blocks` of `chunk`, each of which `width` work-items share.
// The other dimensions that are kept make `rows`, and those that are reduced make `lines`. With LANES_REDUCE a
// row is all blocks of all lines, and each is a piece. Without it each lane has a row of its own, whose
// pieces are the lines, and a `team` of work-items shares those. A row may be cut into `splits` of `slice` pieces.
// A work-item's steps lie `width` apart or, with `quads`, in runs of four neighbours, which it can load at once.
// Work-groups go along a row and then on to the next, unless so many rows are `interleaved`.
#include "fault.h"

// Results do not depend on which operations were fused.
#pragma OPENCL FP_CONTRACT OFF

enum { WHOLE, PARTIAL, FINISH };

#if GROUP > 1
#define OPEN_ITEM                                                                                        \
    local ulong room[GROUP];                                                                             \
    const uint item = get_local_id(0), width = 1u << cut.s0, team = 1u << cut.s1;                        \
    const uint seat = item & (width - 1), member = item >> cut.s0 & (team - 1);                          \
    const uint quads = cut.s4, seat_start = quads ? 4 * seat : seat, gap = quads ? 1 : width;            \
    const long first_row = (long)band * (GROUP >> (cut.s0 + cut.s1)) + (item >> (cut.s0 + cut.s1))
// One that is past the last row does nothing, but meets the others at each barrier.
#define EACH_ROW const long place = first_row;
#define EACH_STEP _Pragma("unroll") for (int s = 0; s < STEPS; s++)
#if defined(WARP_PTX) && STEPS >= 8 && !SPLITS
// A full block gets a copy of the steps with no branch between them, so that their instructions overlap. Other kernels gain nothing by it.
#define EACH_LIVE_STEP \
    _Pragma("unroll") for (int all = 0; all < 2; all++) if (all == full) EACH_STEP if (!all && LIVE <= 0) break; else
#else
#define EACH_LIVE_STEP EACH_STEP if (LIVE > 0)
#endif
#define STEP_START (int)(s / 4 * 4 * width + s % 4 * gap)
#else
#define OPEN_ITEM const uint width = 1, team = 1, seat = 0, member = 0, seat_start = 0
#define EACH_ROW for (long place = band * turns; place < min((band + 1) * turns, rows * splits); place++)
#define EACH_STEP for (int s = 0; s * LANES < left; s++)
#define EACH_LIVE_STEP EACH_STEP
#define STEP_START (s * LANES)
#endif

#define OPEN_TILE                                                                                              \
    const long length = lengths.s0, rows = lengths.s1, lines = lengths.s2, chunk = lengths.s3;                 \
    const long turns = lengths.s4, splits = lengths.s5, slice = lengths.s6, partials = lengths.s7;             \
    const uint blocks = cut.s2, phase = cut.s3, tile = get_group_id(0);                                        \
    const uint interleaved = cut.s5;                                                                           \
    const uint major = HAS_ROWS || SPLITS ? tile / (interleaved ? interleaved : blocks) : 0;                   \
    const uint band = LANES_REDUCE ? tile : interleaved ? tile - major * interleaved : major;                  \
    const uint own_block = interleaved ? major : tile - major * blocks;                                        \
    OPEN_ITEM

#define OPEN_ROW                                                       \
    const bool alive = place < rows * splits;                          \
    const long split = SPLITS && splits > 1 ? place / rows : 0, row = HAS_ROWS && alive ? place - split * rows : 0

// Declares where a work-item starts in a block, and how many elements are left from there.
#define OPEN_BLOCK(block)                                       \
    const long start = (block) * chunk + seat_start;            \
    const bool full = alive && ((block) + 1) * chunk <= length; \
    const int left = alive ? min(length - start, chunk - seat_start) : 0

#define EACH_PIECE(pieces) for (long piece = split * slice + member; piece < min((split + 1) * slice, (long)(pieces)); piece += team)

// Where a step's first lane is, and how many of its lanes have an element.
#define AT (start + STEP_START)
#define LIVE (left - STEP_START)

#if GROUP > 1
// Defines exchange_TYPE, which returns the value of the work-item whose number differs in one bit. The whole group calls it.
#define DEFINE_EXCHANGE(type)                                                                   \
    static inline type exchange_##type(local ulong *room, type value, uint bit) {               \
        SHUFFLE_IF_NEAR(type)                                                                   \
        barrier(CLK_LOCAL_MEM_FENCE);                                                           \
        ((local type *)room)[get_local_id(0)] = value;                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                           \
        return ((local type *)room)[get_local_id(0) ^ bit];                                     \
    }                                                                                           \
    DEFINE_SPREAD(type)
#ifdef WARP_PTX
#include "warp.h"
#define SHUFFLE_IF_NEAR(type)                                                                   \
    if (bit < 32) {                                                                             \
        BITS(type) x = {.words = {0}};                                                          \
        x.value = value;                                                                        \
        for (int k = 0; k < WORDS(type); k++) x.words[k] = word_from(x.words[k], LANE ^ bit);   \
        return x.value;                                                                         \
    }
// Defines spread_TYPE, which takes a value that is equal within each of some neighbouring warps, and gives lane k that of the k-th.
#define DEFINE_SPREAD(type)                                                                     \
    static inline type spread_##type(local ulong *room, type value, uint warps) {               \
        barrier(CLK_LOCAL_MEM_FENCE);                                                           \
        if (LANE == 0) ((local type *)room)[WARP] = value;                                      \
        barrier(CLK_LOCAL_MEM_FENCE);                                                           \
        return ((local type *)room)[WARP & -warps | LANE & warps - 1];                          \
    }
#else
#define SHUFFLE_IF_NEAR(type)
#define DEFINE_SPREAD(type)
#endif
#endif
