// A work-group of GROUP work-items transforms a tile of LINES lines, in the stages that gpu.go lists as STAGES.
//
// A stage of radix R has SIZE/R butterflies in each line. Butterfly t takes the elements t + m SIZE/R. If the radices
// before it multiply to B, it leaves its results B apart, in block t/B of B R elements. This is Stockham's order, in
// which the last stage's results need no reordering. Elements stay in registers within a stage, and go through
// local memory between stages. A stage of radix 1 only changes which work-item holds what.
//
// The work-items deal out a stage's butterflies in rounds. They go ACROSS the lines where that is how memory lies.
#include "fft_pass.h"

#define FOR_ROUNDS(count) UNROLL for (uint q = 0; q < (LINES * (count) + GROUP - 1) / GROUP; q++)
#define FOR_ELEMENTS(radix) UNROLL for (uint m = 0; m < (radix); m++)

// Which butterfly a work-item has. One that is left over repeats the last of a line, and stores no result.
typedef struct {
    uint line, t;
    bool own;
} Turn;

// count is the butterflies in a line. The cases let the compiler see what all rounds share.
INLINE Turn turn_of(uint q, uint count, bool across) {
    const uint id = get_local_id(0) % GROUP, flat = id + q * GROUP;
    Turn turn;
    turn.own = (q + 1) * GROUP <= LINES * count || flat < LINES * count;
    if (across) turn.line = id % LINES, turn.t = id / LINES + q * (GROUP / LINES);
    else if (LINES == 1) turn.line = 0, turn.t = flat;
    else if (GROUP % count == 0) turn.line = id / count + q * (GROUP / count), turn.t = id % count;
    else if (count % GROUP == 0) turn.line = q / (count / GROUP), turn.t = id + q % (count / GROUP) * GROUP;
    else turn.line = flat / count, turn.t = flat % count;
    if (!turn.own) turn.line = min(turn.line, LINES - 1u), turn.t = count - 1;
    return turn;
}

INLINE Complex read_element(global const T *line, ulong at) {
    if (IN_PARTS == 1) return complex_of(line[at], 0);
    const Pair z = UNALIGNED ? vload2(at, line) : ((global const Pair *)line)[at];
    return complex_of(z.x, z.y);
}

INLINE void write_element(global T *line, ulong at, Complex z, T sign, T scale) {
    const Pair scaled = (Pair)(z.re * scale, z.im * (sign * scale));
    if (OUT_PARTS == 1) line[at] = scaled.x;
    else if (UNALIGNED) vstore2(scaled, at, line);
    else ((global Pair *)line)[at] = scaled;
}

// Element j of the complex transform's input. line[at] is that of a complex source.
INLINE Complex input(global const T *line, uint j, ulong at, T sign, global const Pair *table) {
    Complex z;
    if (TO_REAL && PACKED) {
        Complex high = conjugate(read_element(line, LENGTH - j));
        z = conjugate(read_element(line, j));
        if (j == 0) z.im = high.im = 0;
        untangle(&z, &high, table[TURNS + j]);
    } else if (TO_REAL) {
        z = read_element(line, min(j, LENGTH - j));
        z.im = j == 0 ? 0 : 2 * j < LENGTH ? -z.im : z.im;
    } else {
        z = read_element(line, at);
        z.im *= sign;
    }
    return CONVOLVES ? times(z, table[CHIRP + j]) : z;
}

// Stepping from one element to the next takes fewer registers than a product for each.
#define LOAD(radix, across) \
    FOR_ROUNDS(SIZE / radix) { \
        const Turn turn = turn_of(q, SIZE / radix, across); \
        global const T *line = src + line_start(first + min(turn.line, last), IN_FLOATS, inner_in, ROWS_IN); \
        const ulong inner = ROWS_IN ? 1 : inner_in; \
        ulong at = turn.t * inner; \
        FOR_ELEMENTS(radix) { \
            const uint start = m * (SIZE / radix); \
            const bool inside = start + SIZE / radix <= LENGTH || start + turn.t < LENGTH; \
            Complex z = complex_of(0, 0); \
            if (start < LENGTH) z = input(line, inside ? start + turn.t : 0, inside ? at : 0, sign, table); \
            v[q * radix + m] = inside ? z : complex_of(0, 0); \
            at += SIZE / radix * inner; \
        } \
    }

// Root m of a butterfly is its first to the power m. Most are made from two others, which spares the cache.
INLINE Pair root_of(global const Pair *roots, uint m, uint before) {
    const uint low = m % 4, high = m - low;
    return low && high ? pair_times(roots[(low - 1) * before], roots[(high / 4 + 2) * before]) : roots[(low ? low - 1 : high / 4 + 2) * before];
}

#define BUTTERFLIES(radix, across, before, roots) \
    FOR_ROUNDS(SIZE / radix) { \
        global const Pair *own = table + roots + turn_of(q, SIZE / radix, across).t % before; \
        FOR_ELEMENTS(radix) if (before > 1 && m > 0) v[q * radix + m] = times(v[q * radix + m], root_of(own, m, before)); \
        dft##radix(v + q * radix); \
    }

// In local memory, lines are line_step apart, and blocks block_step. Those are padded to avoid bank conflicts.
// If whole elements do not fit, the real parts go first and the imaginary ones after them.
#if HALVES
typedef T Cell;
#define CELL_OF(z) (part ? (z).im : (z).re)
#define SET(z, cell) if (part) (z).im = cell; else (z).re = cell
#else
typedef Pair Cell;
#define CELL_OF(z) (Pair)((z).re, (z).im)
#define SET(z, cell) (z) = complex_of(cell.x, cell.y)
#endif

// The first barrier also keeps all of a tile's loads before its stores, since dst may be src. With HALVES,
// Intel's compiler for CPUs gets a condition here wrong, so a work-item that is left over puts the same value again.
#define PUT(radix, across, before, block_step, line_step) \
    if (exchanges++) barrier(CLK_LOCAL_MEM_FENCE); \
    FOR_ROUNDS(SIZE / radix) { \
        const Turn turn = turn_of(q, SIZE / radix, across); \
        local Cell *to = cells + turn.line * line_step + turn.t / before * block_step + turn.t % before; \
        if (HALVES || turn.own) FOR_ELEMENTS(radix) to[m * before] = CELL_OF(v[q * radix + m]); \
    } \
    if (exchanges > 1) barrier(CLK_LOCAL_MEM_FENCE); \
    else barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

#define GET(radix, across, block, block_step, line_step) \
    FOR_ROUNDS(SIZE / radix) { \
        const Turn turn = turn_of(q, SIZE / radix, across); \
        local const Cell *from = cells + turn.line * line_step + turn.t / block * block_step + turn.t % block; \
        FOR_ELEMENTS(radix) { \
            const Cell cell = from[m * (SIZE / radix / block * block_step)]; \
            SET(v[q * radix + m], cell); \
        } \
    }

// Gets elements k and LENGTH - k, for STORE_UNTANGLED.
#define GET_MIRRORED(line_step) \
    FOR_ROUNDS(LENGTH / 2 + 1) { \
        const Turn turn = turn_of(q, LENGTH / 2 + 1, false); \
        FOR_ELEMENTS(2) { \
            const Cell cell = cells[turn.line * line_step + (m && turn.t ? LENGTH - turn.t : turn.t)]; \
            SET(v[2 * q + m], cell); \
        } \
    }

#define EXCHANGE(put, get) { const bool part = 0; put get } if (HALVES) { const bool part = 1; put get }

// Multiplies each element that a last stage holds, the k-th, by table[start + k]. The convolution's second
// transform is an inverse one, so the product before it is conjugated, and so is the factor after it.
#define WEIGH(radix, across, start, count, after) \
    FOR_ROUNDS(SIZE / radix) { \
        const uint t = turn_of(q, SIZE / radix, across).t; \
        FOR_ELEMENTS(radix) if (m * (SIZE / radix) < count) { \
            const Pair w = table[start + min(t + m * (SIZE / radix), count - 1u)]; \
            v[q * radix + m] = after ? times(conjugate(v[q * radix + m]), w) : conjugate(times(v[q * radix + m], w)); \
        } \
    }

#define KEPT (OUT_FLOATS / OUT_PARTS)

// A row of twists has the roots for each t, and then for each m SIZE/radix. The root for their sum is their product.
#define STORE(radix, across) \
    FOR_ROUNDS(SIZE / radix) { \
        const Turn turn = turn_of(q, SIZE / radix, across); \
        const uint index = first + min(turn.line, last); \
        global T *line = dst + line_start(index, OUT_FLOATS, inner_out, ROWS_OUT); \
        if (TWISTED) { \
            const uint r = twist_of(index, inner_in, inner_out); \
            global const Pair *low = twist + low_row(r, shift) * TWISTS, *high = twist + high_row(r, shift) * TWISTS; \
            const Pair common_root = pair_times(low[turn.t], high[turn.t]); \
            FOR_ELEMENTS(radix) { \
                const Pair root = m ? pair_times(common_root, pair_times(low[SIZE / radix + m], high[SIZE / radix + m])) : common_root; \
                v[q * radix + m] = times(v[q * radix + m], root); \
            } \
        } \
        if (FROM_REAL && turn.t == 0) v[q * radix].im = 0; \
        const ulong inner = ROWS_OUT ? 1 : inner_out; \
        line += OUT_PARTS * inner * turn.t; \
        if (turn.own && turn.line <= last) FOR_ELEMENTS(radix) if (m * (SIZE / radix) < KEPT) { \
            if ((m + 1) * (SIZE / radix) <= KEPT || m * (SIZE / radix) + turn.t < KEPT) write_element(line, 0, v[q * radix + m], sign, scale); \
            line += OUT_PARTS * (SIZE / radix) * inner; \
        } \
    }

#define STORE_UNTANGLED \
    FOR_ROUNDS(LENGTH / 2 + 1) { \
        const Turn turn = turn_of(q, LENGTH / 2 + 1, false); \
        global T *line = dst + (ulong)(first + turn.line) * OUT_FLOATS; \
        untangle(v + 2 * q, v + 2 * q + 1, table[TURNS + turn.t]); \
        if (turn.own && turn.line <= last) { \
            write_element(line, turn.t, v[2 * q], sign, scale); \
            if (2 * turn.t != LENGTH) write_element(line, LENGTH - turn.t, v[2 * q + 1], sign, scale); \
        } \
    }

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void fft(PASS_PARAMETERS) {
    OPEN(T, dst);
    OPEN(const T, src);
    OPEN(const Pair, table);
    OPEN(const Pair, twist);
    local Cell cells[CELLS];
    Complex v[HELD];
    const uint first = get_group_id(0) * LINES, last = lines - 1 - first;
    int exchanges = 0;
    STAGES
}
