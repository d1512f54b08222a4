// Philox 4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers:
// as easy as 1, 2, 3" (SC 2011). A work-item makes RUN times LANES blocks in a
// row. A block is COUNT elements of T; BITS is the unsigned integer of that size.
#include "common.h"

#if LANES == 1
#define WIDE(type) type
#else
#define WIDE(type) JOIN(type, LANES)
#endif
#define CONVERT(type, x) JOIN(convert_, WIDE(type))(x)

static inline void philox(WIDE(uint) word[4], WIDE(ulong) block, ulong stream, ulong seed) {
    word[0] = CONVERT(uint, block), word[1] = CONVERT(uint, block >> 32);
    word[2] = (uint)stream, word[3] = (uint)(stream >> 32);
    uint key0 = seed, key1 = seed >> 32;
#pragma unroll
    for (int i = 0; i < 10; i++, key0 += 0x9E3779B9u, key1 += 0xBB67AE85u) {
        const WIDE(ulong) p = CONVERT(ulong, word[0]) * 0xD2511F53ul, q = CONVERT(ulong, word[2]) * 0xCD9E8D57ul;
        word[0] = CONVERT(uint, q >> 32) ^ word[1] ^ key0, word[1] = CONVERT(uint, q);
        word[2] = CONVERT(uint, p >> 32) ^ word[3] ^ key1, word[3] = CONVERT(uint, p);
    }
}

static inline WIDE(BITS) bits(const WIDE(uint) word[4], int i) {
#if COUNT == 2
    return upsample(word[2 * i + 1], word[2 * i]);
#else
    return CONVERT(BITS, word[i * 4 / COUNT] >> (i * 128 / COUNT % 32));
#endif
}

#if defined(UNIFORM) || defined(NORMAL)
#define PRECISION (COUNT == 2 ? 53 : 24)

// Every step is exact, so all devices agree.
static inline WIDE(T) uniform_of(WIDE(BITS) x) {
    return CONVERT(T, x >> (128 / COUNT - PRECISION)) * (T)(COUNT == 2 ? 0x1p-53f : 0x1p-24f);
}
#endif

typedef union {
    WIDE(T) whole;
    T lane[LANES];
} column;

static inline void elements(column value[COUNT], const WIDE(uint) word[4]) {
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
#if defined(NORMAL)
        if (i % 2) continue;
        const WIDE(T) positive = CONVERT(T, bits(word, i) | 1) * (T)(COUNT == 2 ? 0x1p-64f : 0x1p-32f);
        const WIDE(T) radius = sqrt((T)-2 * log(positive)), angle = (T)2 * uniform_of(bits(word, i + 1));
        value[i].whole = radius * cospi(angle);
        value[i + 1].whole = radius * sinpi(angle);
#elif defined(UNIFORM)
        value[i].whole = uniform_of(bits(word, i));
#else
        value[i].whole = bits(word, i);
#endif
    }
}

typedef JOIN(T, COUNT) whole_block;

// Writes n elements, leaving out the first skip of block first.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), vec_type_hint(WIDE(uint))))
void generate(global void *out, long n, ulong seed, ulong stream, ulong first, int skip) {
    global T *dst = out;
    for (int pass = 0; pass < RUN; pass++) {
        const long block = ((get_group_id(0) * RUN + pass) * GROUP + get_local_id(0)) * LANES, at = block * COUNT - skip;
        if (at >= n) return;
        union {
            WIDE(ulong) whole;
            ulong lane[LANES];
        } counter;
#pragma unroll
        for (int lane = 0; lane < LANES; lane++) counter.lane[lane] = first + block + lane;
        WIDE(uint) word[4];
        column value[COUNT];
        philox(word, counter.whole, stream, seed);
        elements(value, word);

        const bool inside = at >= 0 && at + LANES * COUNT <= n;
        for (int lane = 0; lane < LANES; lane++) {
            const long start = at + lane * COUNT;
            union {
                whole_block whole;
                T element[COUNT];
            } row;
#pragma unroll
            for (int i = 0; i < COUNT; i++) row.element[i] = value[i].lane[lane];
            if (inside && (size_t)(dst + at) % sizeof(whole_block) == 0) {
                *(global whole_block *)(dst + start) = row.whole;
                continue;
            }
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                if (start + i >= 0 && start + i < n) dst[start + i] = row.element[i];
        }
    }
}
