// Adds values at indices of type INDEX, on a GPU. Atomics on one place take turns, so values meet
// sooner where they can: within a warp, within a work-item, and in a group's table in local memory.
#include "atomic_sum.h"

// Each slot of the table belongs to the first index that comes for it, so common indices get most of them.
typedef struct {
    Sum sums[SLOTS];
    uint owners[SLOTS]; // 0, or one more than the high bits of the key
} Table;

// A few places have several slots each, so that neighbouring work-items do not collide.
static void add(local Table *table, int copy_bits, Target target, ulong index, Sum x) {
    ulong key = index << copy_bits | get_local_id(0) & (1 << copy_bits) - 1;
    uint slot = key % SLOTS, me = key / SLOTS + 1;
#ifdef WARP_PTX
    uint owner = ((volatile local uint *)table->owners)[slot];
    if (owner == 0) owner = atomic_cmpxchg(table->owners + slot, 0, me);
#else
    uint owner = atomic_cmpxchg(table->owners + slot, 0, me);
#endif
    if (owner == 0 || owner == me)
        add_local(table->sums + slot, x);
    else
        add_to_target(target, index, x);
}

#define NO_INDEX ULONG_MAX

#ifdef WARP_PTX
DEFINE_SHUFFLE(index_from, INDEX)
DEFINE_SHUFFLE(sum_from, Sum)

// The whole warp calls it. It gives the first of each run of equal indices the run's sum, and returns true there.
static bool sum_runs(INDEX index, Sum *x) {
    uint heads, head = (index != index_from(index, LANE - 1)) | (LANE == 0);
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }" : "=r"(heads) : "r"(head));
    if (heads == ~0u) return true;
    uint later = heads >> LANE >> 1;
    int rest = later ? 31 - (int)clz(later & -later) : 31 - LANE;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        Sum next = sum_from(*x, LANE + distance);
        if (distance <= rest) *x += next;
    }
    return head;
}
#else
#define sum_runs(index, x) true
#endif

// Each group takes span values, a multiple of TILE.
KERNEL scatter_add(CHECK(range), OUTPUT(dst), long length, OUTPUT(zeroed), INPUT(src), INPUT(indices), long n, ulong limit, long span, int copy_bits) {
    OPEN_CHECK(range);
    OPEN(OUT, dst);
    OPEN(uint, zeroed);
    OPEN(const OUT, src);
    OPEN(const INDEX, indices);
    local Table table;
    Target target = {dst, length, (global Sum *)zeroed};
    int item = get_local_id(0), slots = min((long)SLOTS, length << copy_bits);
    for (int slot = item; slot < slots; slot += GROUP) table.sums[slot] = NOTHING, table.owners[slot] = 0;
    SYNC();

    clkit_Miss miss = {LONG_MAX};
    ulong held_index = NO_INDEX;
    Sum held = NOTHING;
    for (long first = get_group_id(0) * span, end = min(first + span, n); first < end; first += TILE) {
        INDEX index[STEPS];
        Sum x[STEPS];
        EACH_STEP {
            long i = first + step * GROUP + item;
            index[step] = i < end ? indices[i] : 0, x[step] = i < end ? FROM_OUT(src[i]) : NOTHING;
        }
        EACH_STEP {
            long i = first + step * GROUP + item;
            bool leads = sum_runs(index[step], x + step);
            if (i < end && clkit_within(index[step], limit, i, 0, &miss) && leads) {
                if (index[step] != held_index && held_index != NO_INDEX) add(&table, copy_bits, target, held_index, held), held = NOTHING;
                held_index = index[step], held += x[step];
            }
        }
    }
    if (held_index != NO_INDEX) add(&table, copy_bits, target, held_index, held);
    report_miss(range, miss);
    SYNC();

    for (int slot = item << copy_bits; slot < slots; slot += GROUP << copy_bits) {
        Sum total = NOTHING;
        uint owner = 0;
        for (int k = slot; k < slot + (1 << copy_bits); k++) total += table.sums[k], owner |= table.owners[k];
        if (owner) add_to_target(target, ((ulong)(owner - 1) * SLOTS + slot) >> copy_bits, total);
    }
}

#if SIZE < 4
// Moves the sums of the edges into place, and leaves their words zeroed. One work-item runs it.
kernel void add_edges(OUTPUT(dst), long length, OUTPUT(zeroed)) {
    OPEN(OUT, dst);
    OPEN(Sum, zeroed);
    for (int k = 0; k < 2 * EDGE; k++) {
        long index = k < EDGE ? k : length - 1 - (k - EDGE);
        if (zeroed[k] != 0) dst[index] = TO_OUT(FROM_OUT(dst[index]) + zeroed[k]);
        zeroed[k] = 0;
    }
}
#endif
