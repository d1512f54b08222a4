// The filter for CPUs: one launch counts what each tile keeps, and the next packs and writes it.
// The first argument, p0, is the source.
#include "lanes.h"

// The verdicts for the j-th vector. Compilers do not see that Unique's predicate is one comparison of two vectors.
static inline int16 verdicts_at(long j PARAMETERS) {
#ifdef STARTS_RUN
    if (j > 0) return -convert_int16(VECTOR_AT(T, p0 + j * LANES) != VECTOR_AT(T, p0 + j * LANES - 1));
#endif
    return values_at(j ARGUMENTS);
}

static int count_kept(long i, long end PARAMETERS) {
    int16 counts = 0;
    for (; i + LANES <= end; i += LANES) {
        FETCH_INPUTS(i / LANES + AHEAD);
        counts += verdicts_at(i / LANES ARGUMENTS);
    }
    int4 quarter = counts.lo.lo + counts.lo.hi + counts.hi.lo + counts.hi.hi;
    int total = quarter.x + quarter.y + quarter.z + quarter.w;
#pragma unroll 1
    for (; i < end; i++) total += value_at(i ARGUMENTS);
    return total;
}

// Appends the lanes of the vector at src that are kept, and may store up to a vector past them.
static inline long append(T *packed, long total, int16 verdicts, global const T *src) {
#if defined(__AVX512DQ__) && HAS_BUILTIN(__builtin_ia32_compresssi512_mask) && HAS_BUILTIN(__builtin_ia32_cvtd2mask512)
    if (sizeof(T) == 4) {
        ushort kept = __builtin_ia32_cvtd2mask512(-verdicts);
        int16 all = VECTOR_AT(int, (global const int *)src);
        vstore16(__builtin_ia32_compresssi512_mask(all, all, kept), 0, (int *)(packed + total));
        return total + popcount(kept);
    }
#endif
    // Each element is stored, and overwritten unless it is kept, which spares a branch.
    ulong2 flags = as_ulong2(convert_uchar16(verdicts));
    if (!(flags.x | flags.y)) return total;
    if ((flags.x & flags.y) == 0x0101010101010101) return vstore16(VECTOR_AT(T, src), 0, packed + total), total + LANES;
    EACH_LANE packed[total] = src[k], total += (k < 8 ? flags.x : flags.y) >> k % 8 * 8 & 1;
    return total;
}

static long pack(T *packed, int dropped, long i, long end PARAMETERS) {
    long total = 0;
    for (; i + LANES <= end; i += LANES) {
        FETCH_INPUTS(i / LANES + AHEAD);
        total = append(packed, total, verdicts_at(i / LANES ARGUMENTS) ^ dropped, p0 + i);
    }
#pragma unroll 1
    for (; i < end; i++) packed[total] = p0[i], total += value_at(i ARGUMENTS) ^ dropped;
    return total;
}

static void write_run(global T *dst, long room, long before, const T *packed, long count) {
    long k = 0;
    for (count = min(room - before, count); k + LANES <= count; k += LANES) vstore16(vload16(0, packed + k), 0, dst + before + k);
    for (; k < count; k++) dst[before + k] = packed[k];
}

KERNEL filter(OUTPUT(carries), uint pass, COUNT(kept), OUTPUT(dst), long room, OUTPUT(rest), long rest_room, long n KERNEL_PARAMETERS) {
    OPEN(ulong, carries);
    OPEN(T, dst);
    OPEN(T, rest);
    OPEN_ARGUMENTS
    long tile = get_group_id(0), first = tile * TILE, end = min(first + TILE, n);
    if (pass == 0) {
        carries[tile] = count_kept(first, end ARGUMENTS);
        return;
    }
    T packed[TILE];
    long carry = tile > 0 ? carries[tile] : 0, total = 0;
    if (end == n || carries[tile + 1] > carry) total = pack(packed, 0, first, end ARGUMENTS);
    write_run(dst, room, carry, packed, total);
#ifdef PARTITION
    write_run(rest, rest_room, first - carry, packed, pack(packed, 1, first, end ARGUMENTS));
#endif
    if (end == n) STORE_COUNT(kept, carry + total);
}
