// Totals over a work-group, and over all the groups of one launch. Values combine in order, in a
// grouping that depends only on their number. The includer defines the type Total, of up to 16
// bytes, and combine_totals(a, b).
#pragma once
#include "last.h"

#ifdef WARP_PTX
DEFINE_SHUFFLE(total_from, Total)
#define TOTALS_ROOM WARPS

// The first lane gets the total of the first count, of up to width.
static Total warp_total(Total x, int count, int width) {
#pragma unroll
    for (int distance = 1; distance < width; distance *= 2) {
        Total next = total_from(x, LANE + distance);
        if (LANE + distance < count) x = combine_totals(x, next);
    }
    return x;
}

// The first work-item gets the total of the first count. room has TOTALS_ROOM elements.
static Total group_total(local Total *room, Total x, int count) {
    x = warp_total(x, count - WARP * 32, 32);
    if (LANE == 0) room[WARP] = x;
    SYNC();
    if (WARP == 0) x = warp_total(room[LANE % WARPS], (count + 31) / 32, WARPS);
    SYNC();
    return x;
}

// A group's total waits among the zeroed words, and whoever collects it clears them again.
static void hand_in(global uint *slots, uint group, Total total) {
    BITS(Total) x = {.words = {0}};
    x.value = total;
    for (int k = 0; k < WORDS(Total); k++) slots[group * WORDS(Total) + k] = x.words[k];
}

static Total collect(global volatile uint *slots, uint group) {
    BITS(Total) x;
    for (int k = 0; k < WORDS(Total); k++) x.words[k] = slots[group * WORDS(Total) + k];
    return x.value;
}

static void clear_totals(global uint *slots) {
    for (int k = get_local_id(0); k < get_num_groups(0) * WORDS(Total); k += GROUP) slots[k] = 0;
}

#else
#define TOTALS_ROOM GROUP

static Total group_total(local Total *room, Total x, int count) {
    int item = get_local_id(0);
    for (int distance = 1; distance < GROUP; distance *= 2) {
        if (item % (2 * distance) == distance) room[item] = x;
        SYNC();
        if (item % (2 * distance) == 0 && item + distance < count) x = combine_totals(x, room[item + distance]);
    }
    SYNC();
    return x;
}

// OpenCL 1.2 has no fence between groups. So each word is atomic, and has 16 bits and a flag that says it is there.
#define TOTAL_PIECES ((int)(sizeof(Total) + 1) / 2)
typedef union {
    ushort pieces[TOTAL_PIECES];
    Total value;
} TotalPieces;

static void hand_in(global uint *slots, uint group, Total total) {
    TotalPieces x = {{0}};
    x.value = total;
    for (int k = 0; k < TOTAL_PIECES; k++) atomic_xchg(slots + group * TOTAL_PIECES + k, 0x10000 | x.pieces[k]);
}

// It waits only for stores that are already on their way.
static Total collect(global uint *slots, uint group) {
    TotalPieces x;
#pragma unroll
    for (int k = 0; k < TOTAL_PIECES; k++) {
        uint word;
        do word = atomic_xchg(slots + group * TOTAL_PIECES + k, 0);
        while (!word);
        x.pieces[k] = word;
    }
    return x.value;
}

static void clear_totals(global uint *slots) {}
#endif

// Takes each group's total from its first work-item. It returns true in one group, whose first work-item then has the
// total of all. zeroed is algo.Call.Zeroed, which has room for 4096 groups with WARP_PTX, and else 1024.
CALLS_SYNC bool grid_total(local Total *room, local uint *flag, global uint *zeroed, Total *total) {
    int groups = get_num_groups(0), item = get_local_id(0);
    if (groups == 1) return true;
    global uint *slots = zeroed + FIRST_FREE_WORD;
    if (item == 0) hand_in(slots, get_group_id(0), *total);
    if (!is_last_group(flag, zeroed)) return false;

    // Short chains at two levels keep a sum's error small.
    int share = (groups + GROUP - 1) / GROUP, first = item * share, end = min(first + share, groups);
    for (int start = first; start < end; start += 16) {
        Total run = collect(slots, start);
#ifdef WARP_PTX
#pragma unroll 4
#endif
        for (int group = start + 1; group < min(start + 16, end); group++) run = combine_totals(run, collect(slots, group));
        *total = start > first ? combine_totals(*total, run) : run;
    }
    *total = group_total(room, *total, (groups + share - 1) / share);
    clear_totals(slots);
    return true;
}
