// A work-item transforms a tile of LANES lines at once, with one line in each lane of its vectors, so that butterflies
// need no shuffles. It copies the tile into a block of its own, which stays in the core's cache.
//
// The stages, which cpu.go lists as STAGES, work in place and leave the results in the order of their reversed
// digits. So element j starts at block[j], and frequency k ends at block[SLOT_OUT(k)].
#include "fft_cpu_tile.h"

// Makes the complex transform's input from what was loaded.
INLINE void prepare(global Complex *block, global const Pair *table) {
    if (TO_REAL) block[0].im = 0;
    if (TO_REAL && PACKED) {
        block[SIZE].im = 0;
        for (uint j = 0; j <= LENGTH / 2; j++) {
            Complex low = block[j], high = block[slot_in(LENGTH - j)];
            untangle(&low, &high, table[TURNS + j]);
            block[slot_in(LENGTH - j)] = high, block[j] = low;
        }
    } else if (TO_REAL) {
        for (uint j = 1; j <= LENGTH / 2; j++) block[LENGTH - j] = conjugate(block[j]);
    }
    if (CONVOLVES) {
        for (uint j = 0; j < LENGTH; j++) block[j] = times(block[j], table[CHIRP + j]);
        for (uint j = LENGTH; j < SIZE; j++) block[j] = complex_of(0, 0);
    }
}

// Makes what is stored from the stages' results.
INLINE void finish(global Complex *block, global const Pair *table) {
    if (CONVOLVES)
        for (uint k = 0; k < LENGTH; k++) block[k] = times(conjugate(block[k]), table[CHIRP + k]);
    if (FROM_REAL && PACKED) {
        block[SIZE] = block[0];
        for (uint k = 0; k <= LENGTH / 2; k++) {
            Complex low = block[SLOT_OUT(k)], high = block[SLOT_OUT(LENGTH - k)];
            untangle(&low, &high, table[TURNS + k]);
            block[SLOT_OUT(LENGTH - k)] = high, block[SLOT_OUT(k)] = low;
        }
    } else if (FROM_REAL) {
        block[0].im = 0;
    }
}

// A stage makes count butterflies in a part of the block, whose elements are count apart. SPLIT leaves
// radix smaller parts to transform. MERGE, its transpose, joins such parts once they are transformed.
#define STAGE(part, radix, count, roots, first, second) \
    ROLLED for (uint t = 0; t < count; t++) { \
        global Complex *at = part + t; \
        global const T *own = (global const T *)(table + roots + t * (radix - 1)); \
        Complex x[radix]; \
        FOR(m, radix) x[m] = at[m * count]; \
        first(radix) second(radix) \
        FOR(m, radix) at[m * count] = x[m]; \
    }
#define BUTTERFLY(radix) dft##radix(x);
#define ROTATE(radix) FOR(m, radix - 1) x[m + 1] = times(x[m + 1], (Pair)(own[2 * m], own[2 * m + 1]));
#define SPLIT(part, radix, count, roots) STAGE(part, radix, count, roots, BUTTERFLY, ROTATE)
#define MERGE(part, radix, count, roots) STAGE(part, radix, count, roots, ROTATE, BUTTERFLY)

// While a small tile is transformed, the rows for its results and those of the next tile have room to come into the cache.
#define FETCHES (!CONVOLVES && SIZE * sizeof(Complex) <= 16384)

// The last stage needs no roots. A convolution multiplies its results, the frequencies k + m SIZE/radix, and starts back at once.
#define LAST(part, radix, k) { \
        Complex x[radix]; \
        if (FETCHES) FOR(m, radix) { \
            if (ROWS_IN) FETCH(src + (in.first + LANES) * (ulong)IN_FLOATS + (part - block + m) * IN_PARTS * LANES); \
            if (ROWS_OUT) FETCH(dst + out.first * (ulong)OUT_FLOATS + (part - block + m) * OUT_PARTS * LANES); \
        } \
        FOR(m, radix) x[m] = part[m]; \
        dft##radix(x); \
        if (CONVOLVES) { \
            FOR(m, radix) x[m] = conjugate(times(x[m], table[SPECTRUM + k + m * (SIZE / radix)])); \
            dft##radix(x); \
        } \
        FOR(m, radix) part[m] = x[m]; \
    }

// The work-items draw tickets, each for a share of the tiles. The last to draw one resets the counter.
kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(V)))
void fft(PASS_PARAMETERS, OUTPUT(blocks), OUTPUT(counter), uint share) {
    OPEN(T, dst);
    OPEN(const T, src);
    OPEN(const Pair, table);
    OPEN(const Pair, twist);
    OPEN(Complex, blocks);
    OPEN(uint, counter);
    global Complex *block = blocks + get_global_id(0) * (SIZE + 1);
    const uint tiles = (lines - 1) / LANES + 1, shares = (tiles - 1) / share + 1;
    uint ticket;
    while ((ticket = atomic_inc(counter)) < shares)
        for (uint tile = ticket * share; tile < min(tiles, (ticket + 1) * share); tile++) {
            const Tile in = {tile * LANES, lines - 1, ROWS_IN ? 1 : inner_in}, out = {tile * LANES, lines - 1, ROWS_OUT ? 1 : inner_out};
            load(block, src, in, sign);
            prepare(block, table);
            STAGES
            finish(block, table);
            if (TWISTED) twist_block(block, out, (Twist){twist + LENGTH * LANES, shift, inner_in});
            store(dst, block, out, (Pair)(scale, sign * scale));
        }
    if (ticket == shares + get_global_size(0) - 1) atomic_xchg(counter, 0);
}
