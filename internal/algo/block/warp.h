// A warp is 32 neighbouring work-items. With WARP_PTX they run together, and can exchange values.
#pragma once
#include "common.h"

#define WARPS (GROUP / 32)
#define LANE ((int)get_local_id(0) % 32)
#define WARP ((int)get_local_id(0) / 32)

// A value of any type as 32-bit words.
#define WORDS(type) ((int)(sizeof(type) + 3) / 4)
#define BITS(type) union { type value; uint words[WORDS(type)]; }

#ifdef WARP_PTX
// The whole warp calls these. A lane's number is taken modulo 32.
static inline uint word_from(uint word, int lane) {
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(lane));
    return word;
}

// Defines name(value, lane), which returns that lane's value.
#define DEFINE_SHUFFLE(name, type)                                                     \
    static type name(type value, int lane) {                                           \
        BITS(type) x = {.words = {0}};                                                 \
        x.value = value;                                                               \
        for (int k = 0; k < WORDS(type); k++) x.words[k] = word_from(x.words[k], lane); \
        return x.value;                                                                \
    }
#endif
