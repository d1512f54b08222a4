// Totals of teams of work-items, whose size is a power of two up to the whole group. The operator suits vectors.
#pragma once
#include "last.h"
#include "operator.h"

#ifdef WARP_PTX
DEFINE_SHUFFLE(value_from, T)
#define TOGETHER 32
#else
#define TOGETHER 1
#endif

// The whole group calls it. The first member of each team gets the team's total.
static T team_total(local T *room, T x, int team) {
    int item = get_local_id(0);
    for (int distance = team / 2; distance >= TOGETHER; distance /= 2) {
        room[item] = x;
        SYNC();
        if ((item & team - 1) < distance) x = COMBINE(x, room[item + distance]);
        SYNC();
    }
#ifdef WARP_PTX
    for (int distance = min(team, 32) / 2; distance > 0; distance /= 2) x = COMBINE(x, value_from(x, LANE + distance));
#endif
    return x;
}

// The whole group calls it once its parts' totals are stored. If there are zeroed words, the last group
// combines the parts of each result. OUT is then T. See finisher in rows.go.
CALLS_SYNC void finish(local T *room, local uint *flag, global uint *zeroed, global OUT *results, int count, volatile global OUT *totals, int result_step,
                   int parts, int part_step, T identity) {
#ifdef WARP_PTX
    enum { TEAM = 16 };
    if (!zeroed || !is_last_group(flag, zeroed)) return;
    int member = get_local_id(0) % TEAM;
    for (int first = 0; first < count; first += GROUP / TEAM) {
        int k = first + get_local_id(0) / TEAM;
        T total = identity;
#pragma unroll 2
        for (int part = member; part < (k < count ? parts : 0); part += TEAM) total = COMBINE(total, FROM_OUT(totals[k * result_step + part * part_step]));
        total = team_total(room, total, TEAM);
        if (member == 0 && k < count) results[k] = TO_OUT(total);
    }
#endif
}
