// A value is a vector of LANES elements, or a scalar if that is 1. A bool is an int, as comparisons give it.

#if LANES == 1
#define V(type) type
#define TRUE 1
#define LANE_NUMBERS 0
#define FIRST(v) (v)

// With GUARDED, a load may point anywhere.
#define DEFINE_ACCESS(type)                                                                                   \
    static inline type load_##type(global const type *p, long size, long at, long stride, int live) {         \
        return live > 0 && (!GUARDED || (ulong)at < size) ? p[at] : 0;                                        \
    }                                                                                                         \
    static inline type gather_##type(global const type *p, long size, long at, long stride, long more) {      \
        return p[at + more];                                                                                  \
    }                                                                                                         \
    static inline void store_##type(global type *p, long at, long stride, int live, type v) { p[at] = v; }

#define load_uniform(type, p, size, at) load_##type(p, size, at, 0, 1)
#define load_dense(type, p, size, at, live) load_##type(p, size, at, 1, live)
#define store_dense(type, p, at, live, v) store_##type(p, at, 1, live, v)

// These move all steps of a dense layout between memory and an array. A quad is one access if it is whole and aligned.
// Each step adds only a small number to the first's address, since a GPU takes several instructions for 64 bits.
#define OPEN_STEPS(type, p, at) \
    const int s = 0;            \
    const long first = at;      \
    type *const from_first = (p) + first
#define IF_IN_QUADS(type) \
    if (!GUARDED && quads && left % 4 == 0 && (size_t)from_first % sizeof(type##4) == 0) _Pragma("unroll") for (int s = 0; s < STEPS; s += 4)
#define OF_STEP (from_first + (uint)STEP_START)
#define load_steps(type, p, size, at, to)                                                                     \
    {                                                                                                         \
        OPEN_STEPS(global const type, p, at);                                                                 \
        IF_IN_QUADS(type) {                                                                                   \
            const type##4 quad = LIVE > 0 ? *(global const type##4 *)OF_STEP : (type##4)(0);                  \
            to[s] = quad.x, to[s + 1] = quad.y, to[s + 2] = quad.z, to[s + 3] = quad.w;                       \
        } else EACH_STEP to[s] = LIVE > 0 && (!GUARDED || (ulong)(first + STEP_START) < size) ? *OF_STEP : 0; \
    }
#define store_steps(type, p, at, from)                                                                        \
    {                                                                                                         \
        OPEN_STEPS(global type, p, at);                                                                       \
        IF_IN_QUADS(type) {                                                                                   \
            if (LIVE > 0) *(global type##4 *)OF_STEP = (type##4)(from[s], from[s + 1], from[s + 2], from[s + 3]); \
        } else EACH_LIVE_STEP *OF_STEP = from[s];                                                             \
    }

#define within(at, stride, length) ((ulong)(at) < (length))
#define within_dense(at, length) within(at, 1, length)
#define from_half clkit_from_half
#define to_half clkit_to_half

#else
#define V(type) JOIN(type, LANES)
#define TRUE -1
#define FIRST(v) (v).s0
#define FOUR(f, k) f(k), f(k + 1), f(k + 2), f(k + 3)
#if LANES == 4
#define EVERY_LANE(f) FOUR(f, 0)
#elif LANES == 8
#define EVERY_LANE(f) FOUR(f, 0), FOUR(f, 4)
#else
#define EVERY_LANE(f) FOUR(f, 0), FOUR(f, 4), FOUR(f, 8), FOUR(f, 12)
#endif
#define ITSELF(k) k
#define LANE_NUMBERS (V(int))(EVERY_LANE(ITSELF))
#define STRIDED(k) p[at + (k) * stride]
#define LANES_OF(type) union { V(type) all; type at[LANES]; }
#define EACH_LANE_IN_TURN _Pragma("nounroll") for (int k = 0; k < LANES; k++)
#define IS_IN(at) ((ulong)(at) < size)
#define DENSE(type, p) (((global struct __attribute__((packed, aligned(sizeof(type)))) { V(type) all; } *)(p))->all)

// A load may point anywhere, and its dead lanes get whatever lies there. Only at the ends of a buffer does it look at each.
#define DEFINE_ACCESS(type)                                                                                   \
    static V(type) gather_##type(global const type *p, long size, long at, long stride, V(long) more) {       \
        const LANES_OF(long) offsets = {more};                                                                \
        LANES_OF(type) v;                                                                                     \
        EACH_LANE_IN_TURN v.at[k] = IS_IN(at + k * stride + offsets.at[k]) ? p[at + k * stride + offsets.at[k]] : 0; \
        return v.all;                                                                                         \
    }                                                                                                         \
    static __attribute__((noinline)) V(type) load_ends_##type(global const type *p, long size, long at, long stride) { \
        const long last = at + (LANES - 1) * stride;                                                          \
        return max(at, last) < 0 || min(at, last) >= size ? (V(type))(0) : gather_##type(p, size, at, stride, (V(long))(0)); \
    }                                                                                                         \
    static inline V(type) load_##type(global const type *p, long size, long at, long stride, int live) {      \
        return IS_IN(at) && IS_IN(at + (LANES - 1) * stride) ? (V(type))(EVERY_LANE(STRIDED)) : load_ends_##type(p, size, at, stride); \
    }                                                                                                         \
    static inline void store_##type(global type *p, long at, long stride, int live, V(type) v) {              \
        const LANES_OF(type) x = {v};                                                                         \
        for (int k = 0; k < min(live, LANES); k++) p[at + k * stride] = x.at[k];                              \
    }

#define load_uniform(type, p, size, at) (V(type))((ulong)(at) < (size) ? (p)[at] : (type)0)
#define load_dense(type, p, size, at, live) \
    (__builtin_expect((ulong)(at) < max((size) - (LANES - 1), 0L), 1) ? DENSE(type, (p) + (at)) : load_ends_##type(p, size, at, 1))
#define store_dense(type, p, at, live, v)                              \
    if (__builtin_expect((live) >= LANES, 1)) DENSE(type, (p) + (at)) = (v); \
    else store_##type(p, at, 1, live, v)

#define AS(type, v) JOIN(as_, V(type))(v)
#define TO(type, v) JOIN(convert_, V(type))(v)
#define within(at, stride, length) TO(int, AS(ulong, (at) + TO(long, LANE_NUMBERS) * (stride)) < (ulong)(length))
#define UP_TO_LANES(n) (int)((n) < 0 ? 0 : (n) > LANES ? LANES : (n))
#define within_dense(at, length) ((LANE_NUMBERS >= UP_TO_LANES(-(at))) & (LANE_NUMBERS < UP_TO_LANES((length) - (at))))

// These are clkit_from_half and clkit_to_half for vectors. A float's own addition rounds the subnormals.
static inline V(float) from_half(V(ushort) narrow) {
    const V(uint) bits = TO(uint, narrow), size = bits & 0x7fffu;
    const V(uint) normal = (size << 13) + (size < 0x7c00u ? (V(uint))(0x38000000) : (V(uint))(0x70000000));
    return AS(float, (size < 0x400u ? AS(uint, TO(float, AS(int, size)) * 0x1p-24f) : normal) | (bits & 0x8000u) << 16);
}

static inline V(ushort) to_half(V(float) x) {
    const V(uint) size = AS(uint, x) & 0x7fffffffu, normal = (size - 0x38000000u + 0xfffu + (size >> 13 & 1u)) >> 13;
    const V(uint) small = AS(uint, AS(float, size) + 0.5f) - 0x3f000000u, large = size > 0x7f800000u ? (V(uint))(0x7e00) : (V(uint))(0x7c00);
    return TO(ushort, (size >= 0x47800000u ? large : size < 0x38800000u ? small : normal) | (AS(uint, x) >> 16 & 0x8000u));
}
#endif

// Counts a negative index from the end. One out of range is reported, if its lane is live, and becomes 0.
static inline V(long) checked(V(long) given, long length, int live, Check check) {
    const V(long) index = given < 0L ? given + length : given;
    union { V(long) all; long at[LANES]; } bad = {(index < 0L) | (index >= length)}, values = {given};
    long any_bad = 0;
    for (int k = 0; k < LANES; k++) any_bad |= bad.at[k];
    for (int k = 0; any_bad && k < min(live, LANES); k++)
        if (bad.at[k]) report(check, values.at[k] & ((1L << 39) - 1), values.at[k]);
    return bad.all ? (V(long))(0) : index;
}
