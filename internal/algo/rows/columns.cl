// Reduces or scans down the columns of lines whose elements are adjacent, on a GPU. A group takes a block of columns
// in a part of span lines. Its work-items stand in ranks across the block, and each has STEPS columns.
#include "team.h"

// How many lines a work-item loads at once.
#define DEPTH 4
#define EACH_LINE _Pragma("unroll") for (int d = 0; d < DEPTH; d++)

typedef struct {
    long part, first, column; // the first line of the part, and the work-item's first column
    int lines, across, rank, ranks, columns; // columns is how many there are from the work-item's first on
} Place;

static void find_place(Place *place, long width, long lines, long span, int across_bits) {
    int item = get_local_id(0), across = 1 << across_bits;
    uint blocks = (width + across * STEPS - 1) / STEPS >> across_bits, group = get_group_id(0);
    long part = group / blocks, column = (long)(group % blocks) * across * STEPS + (item & across - 1);
    Place p = {part, part * span, column, min(span, lines - part * span), across, item >> across_bits, GROUP >> across_bits, min(width - column, (long)TILE)};
    *place = p;
}

#define INSIDE(step) (step * p.across < p.columns)

// Loads lines that are leap apart, with the identity for those from end on.
static void load(T x[DEPTH][STEPS], Place p, int line, int leap, int end, long stride, T identity PARAMETERS) {
    EACH_LINE {
        long at = (p.first + line + d * leap) * stride + p.column;
        EACH_STEP x[d][step] = line + d * leap < end && INSIDE(step) ? value_at(at + step * p.across ARGUMENTS) : identity;
    }
}

// Stores one line of totals for each part.
KERNEL reduce_columns(OUTPUT(dst), OUTPUT(results), OUTPUT(zeroed), long width, long lines, long stride, long span, int across_bits,
                      T identity KERNEL_PARAMETERS) {
    OPEN(OUT, dst);
    OPEN(OUT, results);
    OPEN(uint, zeroed);
    OPEN_ARGUMENTS
    local uint flag;
    local T room[STEPS][GROUP];
    Place p;
    find_place(&p, width, lines, span, across_bits);
#ifdef LANEWISE
    // Neighbouring ranks read neighbouring lines, which matters where those are short.
    int start = p.rank, leap = p.ranks, end = p.lines, filled = p.ranks;
#else
    int share = max(1, (p.lines + p.ranks - 1) / p.ranks), start = p.rank * share, leap = 1, end = min(start + share, p.lines), filled = (p.lines + share - 1) / share;
#endif
    T total[STEPS];
    EACH_STEP total[step] = identity;
    for (int line = start; line < end; line += DEPTH * leap) {
        T x[DEPTH][STEPS];
        load(x, p, line, leap, end, stride, identity ARGUMENTS);
        EACH_STEP {
            T part = x[0][step];
            EACH_LINE if (d > 0) part = MERGE(true, part, line + d * leap < end, x[d][step]);
            total[step] = MERGE(line > start, total[step], true, part);
        }
    }
    int item = get_local_id(0);
    for (int distance = 1; distance < p.ranks; distance *= 2) {
        int turn = p.rank & 2 * distance - 1;
        if (turn == distance) EACH_STEP room[step][item] = total[step];
        SYNC();
        if (turn == 0 && p.rank + distance < filled) EACH_STEP total[step] = COMBINE(total[step], room[step][item + distance * p.across]);
    }
    EACH_STEP if (p.rank == 0 && INSIDE(step)) dst[p.part * width + p.column + step * p.across] = TO_OUT(lines == 1 ? alone(total[step], identity) : total[step]);
    finish(room[0], &flag, zeroed, results, width, dst, 1, get_num_groups(0), width, identity);
}

// carries has a line for each part, with the totals up to its end.
KERNEL scan_columns(OUTPUT(dst), long dst_stride, INPUT(carries), int exclusive, long width, long lines, long stride, long span, int across_bits,
                    T identity KERNEL_PARAMETERS) {
    OPEN(OUT, dst);
    OPEN(const T, carries);
    OPEN_ARGUMENTS
    local T room[STEPS][GROUP];
    Place p;
    find_place(&p, width, lines, span, across_bits);
    int item = get_local_id(0);
    T carry[STEPS];
    EACH_STEP carry[step] = p.part > 0 && INSIDE(step) ? carries[(p.part - 1) * width + p.column + step * p.across] : identity;
    for (int base = 0; base < p.lines; base += p.ranks * DEPTH) {
        int line = base + p.rank * DEPTH;
        T x[DEPTH][STEPS], total[STEPS];
        load(x, p, line, 1, p.lines, stride, identity ARGUMENTS);
        EACH_STEP {
            if (p.first + line == 0) x[0][step] = alone(x[0][step], identity);
            EACH_LINE if (d > 0) x[d][step] = COMBINE(x[d - (d > 0)][step], x[d][step]);
            room[step][item] = total[step] = x[DEPTH - 1][step];
        }
        SYNC();
        for (int distance = p.across; distance < GROUP; distance *= 2) {
            if (item >= distance) EACH_STEP total[step] = COMBINE(room[step][item - distance], total[step]);
            SYNC();
            EACH_STEP room[step][item] = total[step];
            SYNC();
        }
        bool begun = p.first + base > 0;
        EACH_STEP {
            T above = p.rank > 0 ? room[step][item - p.across] : identity, before = MERGE(begun, carry[step], p.rank > 0, above), result = before;
            EACH_LINE {
                T next = MERGE(begun || p.rank > 0, before, true, x[d][step]);
                if (line + d < p.lines && INSIDE(step)) dst[(p.first + line + d) * dst_stride + p.column + step * p.across] = TO_OUT(exclusive ? result : next);
                result = next;
            }
            carry[step] = MERGE(begun, carry[step], true, room[step][item | GROUP - p.across]);
        }
        SYNC();
    }
}
