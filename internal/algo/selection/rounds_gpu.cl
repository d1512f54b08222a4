// The first k of short rows of any layout. A team of neighbouring work-items takes a row, and
// goes through it k times, each time for the first element after the one before.
#include "topk.h"

#ifdef WARP_PTX
DEFINE_SHUFFLE(entry_from, Entry)
#endif

// The whole group calls it, and each work-item gets its team's first entry.
static Entry first_of_team(local Entry *room, Entry x, int team) {
    for (int distance = 1; distance < team; distance *= 2) {
#ifdef WARP_PTX
        Entry other = entry_from(x, LANE ^ distance);
#else
        room[get_local_id(0)] = x;
        SYNC();
        Entry other = room[get_local_id(0) ^ distance];
        SYNC();
#endif
        if (precedes(other, x)) x = other;
    }
    return x;
}

// A team has 2^team_bits work-items, up to a warp.
KERNEL rounds(RESULTS, INPUT(src), long row_step, long col_step, long rows, int cols, ulong flip, int k, int team_bits) {
    OPEN(const KEY, src);
    local Entry room[GROUP];
    int team = 1 << team_bits, member = get_local_id(0) & team - 1;
    long row = get_global_id(0) >> team_bits;
    int n = row < rows ? cols : 0;
    global const KEY *x = src + min(row, rows - 1) * row_step;
    Entry before = NO_ENTRY;
    for (int j = 0; j < k; j++) {
        Entry best = NO_ENTRY;
#pragma unroll 4
        for (int i = member; i < n; i += team) {
            Entry e = {code_of(x[i * col_step], flip), i};
            bool better = precedes(e, best) & (j == 0 | precedes(before, e));
            best.code = better ? e.code : best.code, best.at = better ? e.at : best.at;
        }
        before = first_of_team(room, best, team);
        if (member == 0 && row < rows) put(RESULTS_OF(row), j, x[before.at * col_step], before.at);
    }
}
