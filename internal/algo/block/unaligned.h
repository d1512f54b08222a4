// Loads and stores of 16 bytes that start at any element. A warp would move a quarter as much with each
// instruction if it went by elements, so these move aligned pieces and shift them in registers.
#pragma once
#include "warp.h"

#ifdef WARP_PTX
// The 16 bytes from the given one on, of a and then b. size is that of an element.
static inline uint4 shifted(uint4 a, uint4 b, uint bytes, int size) {
    uint w0 = a.x, w1 = a.y, w2 = a.z, w3 = a.w, w4 = b.x, w5 = b.y;
    if (bytes & 8) w0 = w2, w1 = w3, w2 = w4, w3 = w5, w4 = b.z, w5 = b.w;
    if (size < 8 && bytes & 4) w0 = w1, w1 = w2, w2 = w3, w3 = w4, w4 = w5;
    if (size >= 4) return (uint4)(w0, w1, w2, w3);
    uint bits = bytes % 4 * 8;
    return (uint4)((uint)(upsample(w1, w0) >> bits), (uint)(upsample(w2, w1) >> bits), (uint)(upsample(w3, w2) >> bits), (uint)(upsample(w4, w3) >> bits));
}

// Each piece that it reads holds a wanted byte, and so lies within the allocation.
static inline uint4 load_shifted(global const void *from, int size) {
    uint bytes = (size_t)from % 16;
    global const uint4 *piece = (global const uint4 *)((global const char *)from - bytes);
    return shifted(piece[0], piece[bytes > 0], bytes, size);
}

// The whole warp calls it, with one vector after another. It stores all but two ends, and
// returns a bit for each byte of v that is left for this work-item to store.
static inline uint store_shifted(global void *to, uint4 v, int size) {
    uint bytes = (size_t)to % 16;
    global uint4 *piece = (global uint4 *)((global char *)to - bytes);
    if (bytes == 0) return *piece = v, 0;
#define BEFORE(word) word_from(v.word, LANE - 1)
    uint4 whole;
    if (size < 4)
        whole = shifted((uint4)(BEFORE(x), BEFORE(y), BEFORE(z), BEFORE(w)), v, 16 - bytes, size);
    else if (size == 8 || bytes == 8) // the whole warp takes one branch, which shuffles only what it needs
        whole = (uint4)(BEFORE(z), BEFORE(w), v.xy);
    else if (bytes == 4)
        whole = (uint4)(BEFORE(w), v.xyz);
    else
        whole = (uint4)(BEFORE(y), BEFORE(z), BEFORE(w), v.x);
#undef BEFORE
    if (LANE > 0) *piece = whole;
    uint head = 0xffff >> bytes;
    return LANE == 0 ? head : LANE == 31 ? ~head : 0;
}
#endif
