// Simulates the instructions of tensor_cores.h with Intel's sub-groups, from their descriptions in the PTX manual.
#include "common.h"
#define TENSOR_INSTRUCTIONS
#define reqd_work_group_size(x, y, z) reqd_work_group_size(x, y, z), intel_reqd_sub_group_size(32)
#define SIMULATED static __attribute__((noinline))
#define LANE ((uint)get_local_id(0) % 32)
#define rounded(v) (v)

typedef union {
    uint4 words;
    IN at[16 / sizeof(IN)];
    ushort halves[8];
} Chunk;

#ifdef HALF
#define VALUE clkit_from_half
#else
#define VALUE(x) (x)
#endif

SIMULATED T dot_of_fragments(uint4 a, uint4 b, uint row, uint col) {
    T sum = 0;
    for (uint t = 0; t < 4; t++) {
        Chunk x = {intel_sub_group_shuffle(a, row * 4 + t)}, y = {intel_sub_group_shuffle(b, col * 4 + t)};
        for (int k = 0; k < 16 / sizeof(IN); k++) sum += VALUE(x.at[k]) * VALUE(y.at[k]);
    }
    return sum;
}

static void mma(T sum[4], uint4 upper, uint4 lower, uint4 b) {
    for (int i = 0; i < 4; i++) sum[i] += dot_of_fragments(i < 2 ? upper : lower, b, LANE / 4, LANE % 4 * 2 + i % 2);
}

SIMULATED uint4 load_turned(local const uint4 *chunk) {
    Chunk out;
    for (uint i = 0; i < 8; i++) {
        Chunk row = {intel_sub_group_shuffle(*chunk, i / 2 * 8 + LANE % 4 * 2 + i % 2)};
        out.halves[i] = row.halves[LANE / 4];
    }
    return out.words;
}

// A descriptor holds only 18 bits of an address, so base gives the rest.
static float described(local const char *base, ulong descriptor, bool by_steps, uint row, uint k) {
    const uint start = (descriptor & 0x3fff) * 16, leading = (descriptor >> 16 & 0x3fff) * 16, stride = (descriptor >> 32 & 0x3fff) * 16;
    uint at = start + (by_steps ? row / 8 * stride + row % 8 * 128 + k * 2 : row / 64 * leading + row % 64 * 2 + k / 8 * stride + k % 8 * 128);
    at ^= at / 128 % 8 * 16;
    return descriptor >> 62 == 1 ? clkit_from_half(*(local const ushort *)(base + (at - (size_t)base) % 0x40000)) : NAN;
}

SIMULATED float wgmma(local const char *base, ulong a, ulong b, uint row, uint col) {
    float sum = 0;
    for (uint k = 0; k < 16; k++) sum += described(base, a, A_BY_STEPS, row, k) * described(base, b, B_BY_STEPS, col, k);
    return sum;
}

#define wait_for_group_mma(pending)
#define begin_group_mma(sum, a, b)                                                                             \
    for (int step = 0; step < LINE; step += 16)                                                                \
        for (int i = 0; i < TILE_COLS / 2; i++)                                                                \
            sum[i / 4][i % 4] += wgmma((local const char *)memory, describe(a, step, A_BY_STEPS), describe(b, step, B_BY_STEPS), \
                                       get_local_id(0) % 128 / 32 * 16 + i % 4 / 2 * 8 + LANE / 4, i / 4 * 8 + LANE % 4 * 2 + i % 2)
