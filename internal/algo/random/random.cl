// Philox 4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers:
// as easy as 1, 2, 3" (SC 2011). A work-item makes RUN times LANES blocks in a
// row. A block is COUNT elements of T; UNSIGNED is the unsigned integer of that size.
#include "unaligned.h"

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

static inline WIDE(UNSIGNED) bits(const WIDE(uint) word[4], int i) {
#if COUNT == 2
    return upsample(word[2 * i + 1], word[2 * i]);
#else
    return CONVERT(UNSIGNED, word[i * 4 / COUNT] >> (i * 128 / COUNT % 32));
#endif
}

#if defined(UNIFORM) || defined(NORMAL)
#define PRECISION (COUNT == 2 ? 53 : 24)

// Every step is exact, so all devices agree.
static inline WIDE(T) uniform_of(WIDE(UNSIGNED) x) {
    return CONVERT(T, x >> (128 / COUNT - PRECISION)) * (T)(COUNT == 2 ? 0x1p-53f : 0x1p-24f);
}
#endif

#if defined(NORMAL) && defined(WARP_PTX) && COUNT == 4
// The hardware's approximations are within 2^-21, apart from the logarithm near 1, where a series takes over.
#define APPROXIMATION(name) \
    static inline float approximate_##name(float x) { __asm__(#name ".approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
APPROXIMATION(sqrt) APPROXIMATION(lg2) APPROXIMATION(sin) APPROXIMATION(cos)
#define ROOT approximate_sqrt

static inline float logarithm(float x) {
    const float t = x - 1, far = approximate_lg2(x) * M_LN2_F;
    return t < -1.0f / 32 ? far : t * (1 - t * (0.5f - t * (1.0f / 3 - t * 0.25f)));
}

static inline float turn(uint x, float *cosine) {
    const float angle = ((int)x >> 8) * (M_PI_F * 0x1p-23f);
    *cosine = approximate_cos(angle);
    return approximate_sin(angle);
}

#elif defined(NORMAL)
#define ROOT sqrt
// The drivers' functions handle any argument, and take several times as long as these.
#define AS(type, x) JOIN(as_, WIDE(type))(x)
#if COUNT == 2
#define SIGNED long
#define CONSTANT(x) x
#define ROOT_OF_HALF 0x3fe6a09e667f3bcdL
#define LOG_TERMS 11
#define TURN_TERMS 9
#else
#define SIGNED int
#define CONSTANT(x) x##f
#define ROOT_OF_HALF 0x3f3504f3
#define LOG_TERMS 5
#define TURN_TERMS 5
#endif

// x is a power of two times m, which is near 1, and ln m is 2 atanh((m - 1) / (m + 1)), by its series.
static inline WIDE(T) logarithm(WIDE(T) x) {
    const WIDE(SIGNED) power = (AS(SIGNED, x) - ROOT_OF_HALF) >> (PRECISION - 1);
    const WIDE(T) m = AS(T, AS(UNSIGNED, x) - (AS(UNSIGNED, power) << (PRECISION - 1))), s = (m - 1) / (m + 1);
    WIDE(T) series = 0;
#pragma unroll
    for (int k = LOG_TERMS - 1; k >= 0; k--) series = series * (s * s) + (T)2 / (2 * k + 1);
    return CONVERT(T, CONVERT(int, power)) * CONSTANT(0.69314718055994530942) + s * series;
}

// The sine and cosine of uniform_of(x) turns: the nearest quarter comes off exactly, and Taylor's series do the rest.
static inline WIDE(T) turn(WIDE(UNSIGNED) x, WIDE(T) *cosine) {
    const int top = 8 * sizeof(T) - 2;
    const WIDE(UNSIGNED) quarters = (x + ((UNSIGNED)1 << (top - 1))) >> top;
    const WIDE(T) angle = CONVERT(T, AS(SIGNED, x - (quarters << top)) >> (top + 2 - PRECISION)) * (CONSTANT(6.283185307179586477) / (1L << PRECISION));
    WIDE(T) s = 1, c = 1;
#pragma unroll
    for (int k = TURN_TERMS - 1; k > 0; k--) {
        s = 1 - s * (angle * angle * ((T)1 / (2 * k * (2 * k + 1))));
        c = 1 - c * (angle * angle * ((T)1 / (2 * k * (2 * k - 1))));
    }
    s *= angle;
    *cosine = AS(T, AS(UNSIGNED, (quarters & 1) != 0 ? s : c) ^ ((quarters + 1) & 2) << top);
    return AS(T, AS(UNSIGNED, (quarters & 1) != 0 ? c : s) ^ (quarters & 2) << top);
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
        const WIDE(T) radius = ROOT((T)-2 * logarithm(positive));
        WIDE(T) cosine, sine = turn(bits(word, i + 1), &cosine);
        value[i].whole = radius * cosine;
        value[i + 1].whole = radius * sine;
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
void generate(OUTPUT(dst), long n, ulong seed, ulong stream, ulong first, int skip) {
    OPEN(T, dst);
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
                uint4 words;
                T element[COUNT];
            } row;
#pragma unroll
            for (int i = 0; i < COUNT; i++) row.element[i] = value[i].lane[lane];
            if (inside && (size_t)(dst + at) % sizeof(whole_block) == 0) {
                *(global whole_block *)(dst + start) = row.whole;
                continue;
            }
#ifdef WARP_PTX
            if (at - LANE * COUNT >= 0 && at + (32 - LANE) * COUNT <= n) {
                const uint left = store_shifted(dst + start, row.words, sizeof(T));
#pragma unroll
                for (int i = 0; i < COUNT; i++)
                    if (left >> i * sizeof(T) & 1) dst[start + i] = row.element[i];
                continue;
            }
#endif
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                if (start + i >= 0 && start + i < n) dst[start + i] = row.element[i];
        }
    }
}
