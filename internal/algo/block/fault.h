// How a kernel reports a bad value, and stores the one result of a call.
#pragma once
#include "common.h"

typedef struct {
    global ulong *record;
    int id;
} Check;

// An algo.Check. OPEN_CHECK declares the Check of that name.
#define CHECK(name) OUTPUT(name##_record), int name##_id
#define OPEN_CHECK(name) OPEN(ulong, name##_record); Check name = {name##_record, name##_id}

#if defined(WARP_PTX)
#define LOWER_TO lower_to
static inline ulong lower_to(global ulong *word, ulong value) {
    __asm__ volatile("atom.global.min.u64 %0, [%1], %0;" : "+l"(value) : "l"(word));
    return value;
}
#elif defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define LOWER_TO atom_min
#endif

// Each of a record's first four words has the position, the check, and 16 bits of the value. So the
// least of each comes from the same report, with no lock. Report one value for a position and check.
static inline void report(Check check, long position, long value) {
    if (check.id == 0) return;
    // A fifth word may be the address of a flag in host memory, which spares the host a read while there is no fault.
    if (check.record[4] != ~0UL) *(global ulong *)(size_t)check.record[4] = 1;
    ulong key = (ulong)position << 24 | check.id << 16;
#ifdef LOWER_TO
    for (int k = 0; k < 4; k++)
        if (LOWER_TO(check.record + k, key | (ushort)(value >> 16 * k)) < key) return;
#else
    // Here the report that comes first wins, which need not have the lowest position.
    global uint *words = (global uint *)check.record;
    if (atomic_cmpxchg(words, ~0u, (uint)key | (ushort)value) != ~0u) return;
    words[1] = key >> 32;
    for (int k = 1; k < 4; k++) check.record[k] = key | (ushort)(value >> 16 * k);
#endif
}

// A Go function's panic has the record's last three words. The first to claim them is the only one reported.
static inline void report_panic(Check check, long position, const long *panic) {
    if (check.id == 0 || atomic_cmpxchg((global uint *)(check.record + 5), ~0u, (uint)panic[0]) != ~0u) return;
    check.record[6] = panic[1], check.record[7] = panic[2];
    report(check, position, panic[0]);
}

// An expression's tables and functions have consecutive checks.
static inline void report_miss(Check first, clkit_Miss miss) {
    first.id += miss.table;
    if (miss.panic[0]) report_panic(first, miss.i, miss.panic);
    else if (miss.i != LONG_MAX) report(first, miss.i, miss.index);
}

// An algo.Result. One work-item stores it, as in *RESULT_AT(float, total) = x.
#define RESULT(name) OUTPUT(name), ulong name##_address, int name##_size
#ifdef WARP_PTX
#define RESULT_AT(type, name) ((global type *)(name##_address ? (global char *)name##_address : (global char *)name##_memory + name##_offset))
#else
#define RESULT_AT(type, name) ((global type *)((global char *)name##_memory + name##_offset))
#endif

// An algo.Count. One work-item stores it.
#define COUNT(name) RESULT(name), CHECK(name##_check), long name##_least, long name##_most
#define STORE_COUNT(name, count)                                                          \
    do {                                                                                  \
        long stored = count;                                                              \
        OPEN_CHECK(name##_check);                                                         \
        if (name##_size == 8) *RESULT_AT(long, name) = stored;                            \
        else *RESULT_AT(uint, name) = stored;                                             \
        if (stored < name##_least || stored > name##_most) report(name##_check, LAST_POSITION, stored); \
    } while (0)
// A bad count comes after the other faults, since one of them may be its cause.
#define LAST_POSITION ((1L << 40) - 2)
