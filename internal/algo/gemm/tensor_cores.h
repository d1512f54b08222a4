// The instructions of matmul_tensor.cl. TENSOR_CORES is their generation, as in driver.TensorCores.
#pragma once
#include "matmul.h"

#define TURING 1
#define AMPERE 2
#define HOPPER 3

// Copies count elements of a chunk, and zeros after them.
static inline void begin_copy(local uint4 *to, global const IN *from, int count) {
#ifdef ASYNC_COPY
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                 ::"r"((uint)(size_t)to), "l"((size_t)from), "r"(count * (int)sizeof(IN)) : "memory");
#else
    union { uint4 words; IN at[CHUNK]; } x = {(uint4)(0)};
    if (count == CHUNK) x.words = *(global const uint4 *)from;
    else UNROLLED (int k = 0; k < CHUNK - 1; k++) if (k < count) x.at[k] = from[k];
    *to = x.words;
#endif
}

// A commit ends a set of copies, and a wait leaves only so many sets unfinished.
#ifndef ASYNC_COPY
#define commit_copies()
#define wait_for_copies(pending)
#else
#define commit_copies() asm volatile("cp.async.commit_group;" ::: "memory")
#if WGMMA // which reads by another route, and would not see the copies without the fence
#define wait_for_copies(pending) asm volatile("cp.async.wait_group %0; fence.proxy.async.shared::cta;" ::"n"(pending) : "memory")
#else
#define wait_for_copies(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")
#endif
#endif

// Describes a factor's stage to wgmma: its address, 8 KiB to the next 64 rows where rows lie side by
// side, 1 KiB to the next eight lines, and the order of chunks in lines of 128 bytes. All are in chunks.
static inline ulong describe(local const uint4 *stage, int step, bool by_steps) {
    const uint start = (uint)(size_t)stage / 16 + (by_steps ? step / CHUNK : step * 8);
    return upsample(64u | 1u << 30, (start & 0x3fff) | 512u << 16);
}

// The rest is left out where a test has put a simulation in its place.
#ifndef TENSOR_INSTRUCTIONS

#if WGMMA
// Four warps add 64 rows of a's stage times all of b's. tensor.go writes WGMMA_INSTRUCTION.
#define begin_group_mma(sum, a, b)                                                       \
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");                              \
    UNROLLED (int step = 0; step < LINE; step += 16)                                     \
        WGMMA_INSTRUCTION(sum, describe(a, step, A_BY_STEPS), describe(b, step, B_BY_STEPS)); \
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory")
#define wait_for_group_mma(pending) asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory")
#endif

// Each lane names a chunk, and each eight of those are a matrix. Word w of the result is of the
// w-th matrix: column lane / 4 of its rows lane % 4 * 2 and the next.
static inline uint4 load_turned(local const uint4 *chunk) {
    uint x, y, z, w;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "r"((uint)(size_t)chunk) : "memory");
    return (uint4)(x, y, z, w);
}

// Tensor cores would cut off the bits of a float that they do not use.
static inline uint4 rounded(uint4 v) {
    union { uint4 words; uint at[4]; } x = {v};
#ifdef TF32
    UNROLLED (int k = 0; k < 4; k++) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(x.at[k]) : "f"(as_float(x.at[k])));
#endif
    return x.words;
}

#define SUMS(kind) "+" kind(sum[0]), "+" kind(sum[1]), "+" kind(sum[2]), "+" kind(sum[3])
#define MMA(shape, types, sums, kind, a0, a1, a2, a3, b0, b1)                                                  \
    asm volatile("mma.sync.aligned." shape ".row.col." types " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
        : SUMS(sums) : kind(a0), kind(a1), kind(a2), kind(a3), kind(b0), kind(b1))

// A warp adds 16 rows of a, as two fragments, times eight columns of b. A lane's sums
// are columns lane % 4 * 2 and the next, of row lane / 4 and of the eighth below it.
static inline void mma(T sum[4], uint4 upper, uint4 lower, uint4 b) {
#if defined(TF32)
    MMA("m16n8k8", "f32.tf32.tf32.f32", "f", "r", upper.x, lower.x, upper.y, lower.y, b.x, b.y);
    MMA("m16n8k8", "f32.tf32.tf32.f32", "f", "r", upper.z, lower.z, upper.w, lower.w, b.z, b.w);
#elif defined(HALF) && TENSOR_CORES >= AMPERE
    MMA("m16n8k16", "f32.f16.f16.f32", "f", "r", upper.x, lower.x, upper.y, lower.y, b.x, b.y);
    MMA("m16n8k16", "f32.f16.f16.f32", "f", "r", upper.z, lower.z, upper.w, lower.w, b.z, b.w);
#elif defined(HALF)
#define HALF_STEP(word)                                                                                          \
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};" \
        : SUMS("f") : "r"(upper.word), "r"(lower.word), "r"(b.word))
    HALF_STEP(x); HALF_STEP(y); HALF_STEP(z); HALF_STEP(w);
#else
    const double2 u = as_double2(upper), l = as_double2(lower), v = as_double2(b);
#if TENSOR_CORES == HOPPER
    MMA("m16n8k8", "f64.f64.f64.f64", "d", "d", u.x, l.x, u.y, l.y, v.x, v.y);
#else
#define DOUBLE_STEP(first, a, b) \
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};" : "+d"(sum[first]), "+d"(sum[first + 1]) : "d"(a), "d"(b))
    DOUBLE_STEP(0, u.x, v.x); DOUBLE_STEP(2, l.x, v.x); DOUBLE_STEP(0, u.y, v.y); DOUBLE_STEP(2, l.y, v.y);
#endif
#endif
}
#endif
