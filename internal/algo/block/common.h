// What every kernel file starts with.
#pragma once

// Oclgrind does not heed -w.
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
// An older Clang leaves an unknown function to the linker, which gives no position.
#pragma clang diagnostic error "-Wimplicit-function-declaration"
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Clang's builtins are no part of OpenCL C. An older compiler may lack them, and have no way to say so.
#ifdef __has_builtin
#define HAS_BUILTIN(name) __has_builtin(name)
#else
#define HAS_BUILTIN(name) 0
#endif

// JOIN(T, 4) is float4 where T is float.
#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

// A kernel takes a buffer as its whole allocation and an offset in bytes, so that it may
// start anywhere. OPEN(const float, x) then declares the pointer x.
#define INPUT(name) global const void *name##_memory, long name##_offset
#define OUTPUT(name) global void *name##_memory, long name##_offset
#define OPEN(type, name) global type *name = (global type *)((global char *)name##_memory + name##_offset)

// A kernel's local array, for a function that may not be inlined. The optimiser would put the array's address into that
// function, where PoCL does not look for it, and then crashes or computes nonsense. No work-group has a third dimension.
#ifdef WARP_PTX
#define PASS_LOCAL(array) (array)
#else
#define PASS_LOCAL(array) ((array) + get_local_id(2))
#endif

// Halves lie in memory as ushorts and are computed as floats, which every device can do.
static inline float clkit_from_half(ushort bits) {
#ifdef WARP_PTX
    float x;
    __asm__("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
#else
    // Unlike vload_half, this is plain arithmetic, which CPUs' compilers turn into vectors.
    uint size = bits & 0x7fff, normal = (size << 13) + (size < 0x7c00 ? 0x38000000 : 0x70000000);
    return as_float((size < 0x400 ? as_uint((int)size * 0x1p-24f) : normal) | (uint)(bits & 0x8000) << 16);
#endif
}

static inline ushort clkit_to_half(float x) {
    ushort bits;
#ifdef WARP_PTX
    __asm__("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
#else
    vstore_half_rte(x, 0, (half *)&bits);
#endif
    return bits;
}

// The first index out of range in some evaluations of an expression, or the first panic in a Go function.
typedef struct {
    long i, index;
    int table;
    long panic[3];
} clkit_Miss;

static inline void clkit_note_panic(const long *panic, long i, int function, clkit_Miss *miss) {
    if (panic[0] && i < miss->i) miss->i = i, miss->table = function, miss->panic[0] = panic[0], miss->panic[1] = panic[1], miss->panic[2] = panic[2];
}

static inline bool clkit_within(long index, long length, long i, int table, clkit_Miss *miss) {
    if ((ulong)index < length) return true;
    if (i < miss->i) miss->i = i, miss->index = index, miss->table = table, miss->panic[0] = 0;
    return false;
}
