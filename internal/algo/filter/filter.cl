// The filter for GPUs. A work-group packs what it keeps of a tile in local memory, and then writes it in one run.
// With PARTITION the others follow them there, and leave in a second run. The first argument, p0, is the source.
#define TRUE_IDENTITY
#include "lanes.h"

typedef uint S;
typedef ulong W;
#define W_BITS 40
#define COMBINE(a, b) ((a) + (b))
#include "prefix.h"

// scan_tile for counts. Those of a warp's step are small, so one shuffle serves several steps.
CALLS_SYNC uint count_tile(local Shared *shared, uint part[STEPS]) {
#ifdef WARP_PTX
    enum { WIDTH = LANES <= 4 ? 8 : 16, FIELDS = 32 / WIDTH };
    uint words[(STEPS + FIELDS - 1) / FIELDS] = {0}, totals[(STEPS + FIELDS - 1) / FIELDS], total = 0;
    EACH_STEP words[step / FIELDS] += part[step] << step % FIELDS * WIDTH;
#pragma unroll
    for (int k = 0; k * FIELDS < STEPS; k++) {
        uint through = S_scan(words[k], 32);
        words[k] = through - words[k], totals[k] = S_from(through, 31);
    }
#define FIELD(words) (words[step / FIELDS] >> step % FIELDS * WIDTH & (1 << WIDTH) - 1)
    EACH_STEP part[step] = total + FIELD(words), total += FIELD(totals);
    return scan_warps(shared, part, total, 0);
#else
    return scan_tile(shared, part, 0);
#endif
}

// A bit for each lane of the j-th vector that is to be kept.
static uint kept_lanes(long j PARAMETERS) {
    Verdicts keep = {values_at(j ARGUMENTS)};
    uint bits = 0;
    EACH_LANE bits |= keep.at[k] << k;
    return bits;
}

// The same for all of this work-item's vectors in the last tile, as loops, which keep the program small.
static uint kept_in_last_tile(long first, long n PARAMETERS) {
    uint bits = 0;
#pragma unroll 1
    for (int step = 0; step < STEPS; step++) {
        long j = first + place(step);
        if ((j + 1) * LANES <= n) {
            bits |= kept_lanes(j ARGUMENTS) << step * LANES;
            continue;
        }
#pragma unroll 1
        for (int k = 0; j * LANES + k < n; k++) bits |= (uint)value_at(j * LANES + k ARGUMENTS) << step * LANES + k;
        break;
    }
    return bits;
}

static V load_part(global const T *src, int j, int n) {
    Lanes x;
    EACH_LANE x.at[k] = j * LANES + k < n ? src[j * LANES + k] : 0;
    return x.all;
}

static void pack(local T *packed, uint to, uint other, V v, uint bits) {
    Lanes x = {v};
    EACH_LANE {
        uint keep = bits >> k & 1;
#ifdef PARTITION
        packed[keep ? to : other] = x.at[k];
        other += 1 - keep;
#else
        if (keep) packed[to] = x.at[k];
#endif
        to = opaque(to + keep);
    }
}

// Writes as many of count elements as there is room for, after those of earlier tiles.
static void write_run(global T *dst, long room, long before, local const T *packed, int count) {
    count = clamp(room - before, 0L, (long)count);
    dst += before;
#pragma unroll 4
    for (int k = get_local_id(0); k < count; k += GROUP) dst[k] = packed[k];
}

KERNEL filter(OUTPUT(state), uint pass, COUNT(kept), OUTPUT(dst), long room, OUTPUT(rest), long rest_room, long n KERNEL_PARAMETERS) {
    OPEN(State, state);
    OPEN(T, dst);
    OPEN(T, rest);
    OPEN_ARGUMENTS
    local Shared shared;
    local T packed[TILE];
    long tile = take_tile(&shared, state), first = tile * (TILE / LANES);
    fetch_ahead(p0, tile, n);

    V x[STEPS];
    uint bits = 0, part[STEPS]; // one word for all steps, since registers limit how many groups run at once
#if STEPS * LANES > 32
#error "too many elements for each work-item"
#endif
#define KEPT (opaque(bits) >> step * LANES & (1 << LANES) - 1)
    if ((tile + 1) * TILE <= n) {
        EACH_STEP x[step] = load_p0(p0, first + place(step));
        EACH_STEP bits = opaque(bits | kept_lanes(first + place(step) ARGUMENTS) << step * LANES);
    } else {
        bits = kept_in_last_tile(first, n ARGUMENTS);
        EACH_STEP x[step] = load_part(p0 + tile * TILE, place(step), n - tile * TILE);
    }
    EACH_STEP part[step] = popcount(KEPT);
    uint total = count_tile(&shared, part);
    if (!share_total(state, pass, tile, total)) return;
    EACH_STEP pack(packed, part[step], total + place(step) * LANES - part[step], x[step], KEPT);
    long carry = find_carry(&shared, state, pass, tile, total, 0);

    write_run(dst, room, carry, packed, total);
#ifdef PARTITION
    write_run(rest, rest_room, tile * TILE - carry, packed + total, min(n - tile * TILE, (long)TILE) - total);
#endif
    if (tile == get_num_groups(0) - 1 && get_local_id(0) == 0) STORE_COUNT(kept, carry + total);
}
