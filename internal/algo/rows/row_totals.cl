// Reduces rows whose elements are adjacent, on a GPU, with an operator that suits vectors. A team of
// work-items takes a row or a part of one.
#include "team.h"

// One member's share of n values. Those before the first aligned vector and after the last are the edges.
static T member_total(int n, int member, int team, T identity PARAMETERS) {
    int head = min(n, (int)(-((size_t)p0 / sizeof *p0) % LANES)), vectors = (n - head) / LANES, edges = n - vectors * LANES;
    p0 += head;
#define EDGE(k) value_at(k - head + (k < head ? 0 : vectors * LANES) ARGUMENTS)
    // The first edge is on its way while the vectors load.
    T edge = member < edges ? EDGE(member) : identity, total = identity;
    for (int j = member; j < vectors; j += STEPS * team) {
        V x[STEPS];
        EACH_STEP x[step] = j + step * team < vectors ? values_at(j + step * team ARGUMENTS) : (V)identity;
        T part = fold(x[0], LANES);
        EACH_STEP if (step > 0) part = COMBINE(part, fold(x[step], LANES));
        total = COMBINE(total, part);
    }
    for (int k = member + team; k < edges; k += team) edge = COMBINE(edge, EDGE(k));
    return COMBINE(total, edge);
}

// Stores the totals of each row's parts, which have span elements. Each team takes so many turns.
KERNEL reduce_rows(OUTPUT(dst), OUTPUT(results), OUTPUT(zeroed), long rows, long cols, long stride, long parts, long span, int team_bits, int turns,
                   T identity KERNEL_PARAMETERS) {
    OPEN(OUT, dst);
    OPEN(OUT, results);
    OPEN(uint, zeroed);
    OPEN_ARGUMENTS
    local T room[GROUP];
    local uint flag;
    int item = get_local_id(0), team = 1 << team_bits, teams = GROUP >> team_bits, member = item & team - 1;
    long job = (long)get_group_id(0) * turns * teams + (item >> team_bits);
    for (int turn = 0; turn < turns; turn++, job += teams) {
        long row = job, first = 0;
        if (parts > 1) row = job / parts, first = (job - row * parts) * span;
        T total = row < rows ? member_total(min(span, cols - first), member, team, identity, p0 + row * stride + first) : identity;
        total = team_total(room, total, team);
        if (member == 0 && row < rows) dst[job] = TO_OUT(total);
    }
    finish(room, &flag, zeroed, results, rows, dst, parts, parts, 1, identity);
}
