// prefix.h in one launch, with warp shuffles and a look-back.
//
// Tiles publish their totals in a tree of radix 32: level 0 has one for each
// tile, level 1 one for each 32 tiles, and so on. What precedes a tile is then
// one window of earlier siblings on each level, named by a digit of its number.
// Unlike a look-back that stops at whichever prefix happens to be ready, this
// combines in a fixed order, so floats are the same on every run.
//
// Tiles are handed out by a counter, so a group waits only for groups that have started.
#pragma once

#define LEVELS 6

// The state is algo.Call.Tagged, and the pass is its tag. Its first 32 words are the counter's. A total
// then takes a word for each 40 bits, and each word has the tag, so that no fence is needed.
typedef ulong State;
#ifndef W_BITS
#define W_BITS (8 * (int)sizeof(W))
#endif
#define PIECES ((W_BITS + 39) / 40)
#define PIECE ((1UL << 40) - 1)
typedef union {
    ulong bits[2];
    W value;
} Published;

typedef struct {
    W levels[LEVELS], previous;
    S warps[WARPS];
    uint tile;
} Shared;

// Defines type##_from(value, lane), and type##_scan(value, count), which is inclusive
// over a warp whose lanes from count on are empty.
#define WARP_FUNCTIONS(type)                                                                             \
    DEFINE_SHUFFLE(type##_from, type)                                                                    \
    static type type##_scan(type value, int count) {                                                     \
        for (int distance = 1; distance < 32; distance *= 2) {                                           \
            type before = type##_from(value, LANE - distance);                                           \
            if (LANE >= distance) value = MERGE_PARTS(true, before, LANE - distance + 1 < count, value); \
        }                                                                                                \
        return value;                                                                                    \
    }
WARP_FUNCTIONS(S)
WARP_FUNCTIONS(W)

static long take_tile(local Shared *shared, global State *state) {
    if (get_num_groups(0) == 1) return 0;
    if (get_local_id(0) == 0) {
        uint tile = shared->tile = atomic_inc((global uint *)state);
        if (tile == get_num_groups(0) - 1) *state = 0;
    }
    SYNC();
    return shared->tile;
}

static int place(int step) { return (WARP * PARTS + step) * 32 + LANE; }

// The second half of scan_tile, given the warp's total and what precedes each vector within the warp.
static S scan_warps(local Shared *shared, S part[PARTS], S total, S identity) {
    if (LANE == 0) shared->warps[WARP] = total;
    SYNC();
    S before = total = identity;
#pragma unroll
    for (int warp = 0; warp < WARPS; warp++) {
        if (warp == WARP) before = total;
        total = MERGE_PARTS(warp > 0, total, true, shared->warps[warp]);
    }
#pragma unroll
    for (int step = 0; step < PARTS; step++) part[step] = MERGE_PARTS(WARP > 0, before, step > 0 || LANE > 0, part[step]);
    return total;
}

static S scan_tile(local Shared *shared, S part[PARTS], S identity) {
    S total = identity;
#pragma unroll
    for (int step = 0; step < PARTS; step++) {
        // A rotation gives each lane what precedes it, and the first lane the total.
        S rotated = S_from(S_scan(part[step], 32), LANE - 1);
        part[step] = LANE > 0 ? MERGE_PARTS(step > 0, total, true, rotated) : total;
        S all = S_from(rotated, 0);
        total = MERGE_PARTS(step > 0, total, true, all);
    }
    return scan_warps(shared, part, total, identity);
}

static global State *slot(global State *state, int level, uint index) {
    for (uint count = get_num_groups(0); level > 0; level--, count /= 32) index += (count + 31) & ~31;
    return state + 32 + (ulong)index * PIECES;
}

static void publish(global State *slot, uint pass, W total) {
    Published x = {{0, 0}};
    x.value = total;
    ulong pieces[3] = {x.bits[0], x.bits[0] >> 40 | x.bits[1] << 24, x.bits[1] >> 16};
#pragma unroll
    for (int k = 0; k < PIECES; k++)
        __asm__ volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(slot + k), "l"((ulong)pass << 40 | pieces[k] & PIECE));
}

static W await(global State *slot, uint pass) {
    for (;;) {
        ulong pieces[3] = {0, 0, 0};
        bool ready = true;
#pragma unroll
        for (int k = 0; k < PIECES; k++) {
            ulong word;
            __asm__ volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(slot + k));
            ready &= word >> 40 == pass;
            pieces[k] = word & PIECE;
        }
        Published x = {{pieces[0] | pieces[1] << 40, pieces[1] >> 24 | pieces[2] << 16}};
        if (ready) return x.value;
        __asm__ volatile("nanosleep.u32 100;");
    }
}

// Combines the earlier siblings of the tile's ancestor on a level. A whole warp calls it.
static W window(global State *state, uint pass, uint tile, int level, W identity) {
    uint node = tile >> 5 * level, digit = node % 32;
    if (digit == 0) return identity;
    W total = LANE < digit ? await(slot(state, level, node - digit + LANE), pass) : identity;
    return W_from(W_scan(total, digit), 31);
}

static bool share_total(global State *state, uint pass, uint tile, W total) {
    if (get_local_id(0) == 0) publish(slot(state, 0, tile), pass, total);
    return true;
}

static bool serves_later(uint tile) { return tile % 32 == 31; }

static W previous_total(local Shared *shared, global State *state, uint pass, uint tile, W identity) {
    if (tile == 0) return identity;
    if (get_local_id(0) == 0) shared->previous = await(slot(state, 0, tile - 1), pass);
    SYNC();
    return shared->previous;
}

static W find_carry(local Shared *shared, global State *state, uint pass, uint tile, W total, W identity) {
    for (int level = WARP; level < LEVELS; level += WARPS) {
        // The last tile under a node publishes that node's total, which needs the lower windows too.
        bool last = (tile + 1) % (32u << 5 * level) == 0;
        W siblings, node = total;
        for (int lower = last ? 0 : level; lower <= level; lower++) {
            siblings = window(state, pass, tile, lower, identity);
            // Every window under a last tile is full, and no other tile's node is used.
            node = COMBINE_PARTS(siblings, node);
        }
        if (LANE == 0) {
            if (last) publish(slot(state, level + 1, tile >> 5 * (level + 1)), pass, node);
            shared->levels[level] = siblings;
        }
    }
    SYNC();
    W carry = identity;
#pragma unroll
    for (int level = LEVELS - 1; level >= 0; level--) {
        uint node = tile >> 5 * level;
        carry = MERGE_PARTS(node >= 32, carry, node % 32 > 0, shared->levels[level]);
    }
    return carry;
}
