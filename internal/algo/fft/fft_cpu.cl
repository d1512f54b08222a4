// A work-item transforms a tile of LANES lines at once, with one line in each lane of its vectors, so that butterflies
// need no shuffles. It copies the tile into a block of its own, which stays in the core's cache.
//
// The stages, which cpu.go lists as STAGES, work in place and leave the results in the order of their reversed digits.
// Element j starts at block[SLOT(j)], and frequency k ends at block[REVERSED(k)]. Slots are padded to odd strides,
// which spread a butterfly over the cache's sets.
#include "fft_pass.h"

#define LOAD_V JOIN(vload, LANES)
#define STORE_V JOIN(vstore, LANES)
#define FOR(i, n) UNROLL for (uint i = 0; i < (n); i++)

#if LANES == 16
#define ZIP_LOW(a, b) (V)(a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3, a.s4, b.s4, a.s5, b.s5, a.s6, b.s6, a.s7, b.s7)
#define ZIP_HIGH(a, b) (V)(a.s8, b.s8, a.s9, b.s9, a.sa, b.sa, a.sb, b.sb, a.sc, b.sc, a.sd, b.sd, a.se, b.se, a.sf, b.sf)
#elif LANES == 8
#define ZIP_LOW(a, b) (V)(a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3)
#define ZIP_HIGH(a, b) (V)(a.s4, b.s4, a.s5, b.s5, a.s6, b.s6, a.s7, b.s7)
#else
#define ZIP_LOW(a, b) (V)(a.s0, b.s0, a.s1, b.s1)
#define ZIP_HIGH(a, b) (V)(a.s2, b.s2, a.s3, b.s3)
#endif

// LANES complex numbers that lie side by side.
INLINE Complex read_run(global const T *from) {
    const V a = LOAD_V(0, from), b = LOAD_V(1, from);
    return complex_of((V)(a.even, b.even), (V)(a.odd, b.odd));
}

INLINE void write_run(global T *to, Complex z) {
    STORE_V(ZIP_LOW(z.re, z.im), 0, to);
    STORE_V(ZIP_HIGH(z.re, z.im), 1, to);
}

INLINE void transpose(V *square) {
    UNROLL for (uint width = 1; width < LANES; width *= 2) {
        V next[LANES];
        FOR(i, LANES / 2) {
            next[i] = (V)(square[2 * i].even, square[2 * i + 1].even);
            next[i + LANES / 2] = (V)(square[2 * i].odd, square[2 * i + 1].odd);
        }
        FOR(i, LANES) square[i] = next[i];
    }
}

// The lines of a tile. Lanes past the last line repeat it.
typedef struct {
    uint first, last, inner;
} Tile;

INLINE ulong lane_start(Tile tile, uint lane, uint floats, bool rows) {
    return line_start(min(tile.first + lane, tile.last), floats, tile.inner, rows);
}

INLINE bool side_by_side(Tile tile) { return tile.first % tile.inner + LANES <= tile.inner; }

// Element LENGTH, which a real transform has, goes after all the others.
INLINE uint slot_in(uint j) { return TO_REAL && PACKED && j == LENGTH ? SLOTS : SLOT(j); }
INLINE uint slot_out(uint k) { return FROM_REAL && PACKED && k == LENGTH ? SLOTS : CONVOLVES ? SLOT(k) : REVERSED(k); }

INLINE void load_by_lanes(global Complex *block, global const T *src, Tile tile, T sign) {
    for (uint lane = 0; lane < LANES; lane++) {
        global const T *from = src + lane_start(tile, lane, IN_FLOATS, ROWS_IN);
        for (uint j = 0; j < IN_FLOATS / IN_PARTS; j++, from += IN_PARTS * (ulong)tile.inner) {
            global T *to = (global T *)(block + slot_in(j)) + lane;
            to[0] = from[0], to[LANES] = IN_PARTS == 2 ? from[1] * sign : 0;
        }
    }
}

INLINE void load(global Complex *block, global const T *src, Tile tile, T sign) {
    if (ROWS_IN && IN_FLOATS >= LANES) {
        for (uint next = 0; next < IN_FLOATS; next += LANES) {
            const uint at = min(next, IN_FLOATS - (uint)LANES); // the last square may overlap the one before
            V square[LANES];
            FOR(lane, LANES) square[lane] = LOAD_V(0, src + lane_start(tile, lane, IN_FLOATS, true) + at);
            transpose(square);
            FOR(i, LANES / IN_PARTS)
                block[slot_in(at / IN_PARTS + i)] = complex_of(square[IN_PARTS * i], IN_PARTS == 2 ? square[IN_PARTS * i + IN_PARTS - 1] * sign : (V)0);
        }
    } else if (!ROWS_IN && side_by_side(tile)) {
        global const T *from = src + lane_start(tile, 0, IN_FLOATS, false);
        for (uint j = 0; j < LENGTH; j++, from += 2 * (ulong)tile.inner) {
            const Complex z = read_run(from);
            block[SLOT(j)] = complex_of(z.re, z.im * sign);
        }
    } else {
        load_by_lanes(block, src, tile, sign);
    }
}

// The roots by which a pass multiplies one line's results are the products of two rows.
typedef struct {
    global const Pair *table;
    uint shift, inner_in;
} Twist;

INLINE global const Pair *twist_row(Twist twist, Tile tile, uint lane, bool high) {
    const uint r = twist_of(min(tile.first + lane, tile.last), twist.inner_in, tile.inner);
    return twist.table + (high ? high_row(r, twist.shift) : low_row(r, twist.shift)) * LENGTH;
}

INLINE void store_by_lanes(global T *dst, global const Complex *block, Tile tile, Twist twist, Pair scale) {
    for (uint lane = 0; lane < LANES && tile.first + lane <= tile.last; lane++) {
        global T *to = dst + lane_start(tile, lane, OUT_FLOATS, ROWS_OUT);
        global const Pair *low = twist_row(twist, tile, lane, false), *high = twist_row(twist, tile, lane, true);
        for (uint k = 0; k < OUT_FLOATS / OUT_PARTS; k++, to += OUT_PARTS * (ulong)tile.inner) {
            global const T *from = (global const T *)(block + slot_out(k)) + lane;
            Pair z = (Pair)(from[0], from[LANES]);
            if (TWISTED) z = pair_times(z, pair_times(low[k], high[k]));
            to[0] = z.x * scale.x;
            if (OUT_PARTS == 2) to[1] = z.y * scale.y;
        }
    }
}

// The product of complex numbers whose parts alternate.
INLINE V times_alternating(V a, V b) {
    V real, imaginary, turned;
    real.even = real.odd = b.even, imaginary.even = imaginary.odd = b.odd;
    turned.even = -a.odd, turned.odd = a.even;
    return a * real + turned * imaginary;
}

INLINE void store(global T *dst, global const Complex *block, Tile tile, Twist twist, Pair scale) {
    if (ROWS_OUT && OUT_FLOATS >= LANES) {
        V scales;
        scales.even = scale.x, scales.odd = OUT_PARTS == 2 ? scale.y : scale.x;
        global const T *low[LANES], *high[LANES];
        if (TWISTED)
            for (uint lane = 0; lane < LANES; lane++)
                low[lane] = (global const T *)twist_row(twist, tile, lane, false), high[lane] = (global const T *)twist_row(twist, tile, lane, true);
        for (uint next = 0; next < OUT_FLOATS; next += LANES) {
            const uint at = min(next, OUT_FLOATS - (uint)LANES);
            V square[LANES];
            FOR(i, LANES / OUT_PARTS) {
                const Complex z = block[slot_out(at / OUT_PARTS + i)];
                square[OUT_PARTS * i + OUT_PARTS - 1] = z.im, square[OUT_PARTS * i] = z.re;
            }
            transpose(square);
            FOR(lane, LANES) {
                if (TWISTED) square[lane] = times_alternating(square[lane], times_alternating(LOAD_V(0, low[lane] + at), LOAD_V(0, high[lane] + at)));
                STORE_V(square[lane] * scales, 0, dst + lane_start(tile, lane, OUT_FLOATS, true) + at);
            }
        }
    } else if (!ROWS_OUT && side_by_side(tile)) {
        global T *to = dst + lane_start(tile, 0, OUT_FLOATS, false);
        global const Pair *low = twist_row(twist, tile, 0, false), *high = twist_row(twist, tile, 0, true);
        for (uint k = 0; k < LENGTH; k++, to += 2 * (ulong)tile.inner) {
            Complex z = block[slot_out(k)];
            if (TWISTED) z = times(z, pair_times(low[k], high[k]));
            write_run(to, complex_of(z.re * scale.x, z.im * scale.y));
        }
    } else {
        store_by_lanes(dst, block, tile, twist, scale);
    }
}

// Makes the complex transform's input from what was loaded.
INLINE void prepare(global Complex *block, global const Pair *table) {
    if (TO_REAL) block[0].im = 0;
    if (TO_REAL && PACKED) {
        block[SLOTS].im = 0;
        for (uint j = 0; j <= LENGTH / 2; j++) {
            Complex low = block[SLOT(j)], high = block[slot_in(LENGTH - j)];
            untangle(&low, &high, table[TURNS + j]);
            block[slot_in(LENGTH - j)] = high, block[SLOT(j)] = low;
        }
    } else if (TO_REAL) {
        for (uint j = 1; j <= LENGTH / 2; j++) block[SLOT(LENGTH - j)] = conjugate(block[SLOT(j)]);
    }
    if (CONVOLVES) {
        for (uint j = 0; j < LENGTH; j++) block[SLOT(j)] = times(block[SLOT(j)], table[CHIRP + j]);
        for (uint j = LENGTH; j < SIZE; j++) block[SLOT(j)] = complex_of(0, 0);
    }
}

// Makes what is stored from the stages' results.
INLINE void finish(global Complex *block, global const Pair *table) {
    if (CONVOLVES)
        for (uint k = 0; k < LENGTH; k++) block[SLOT(k)] = times(conjugate(block[SLOT(k)]), table[CHIRP + k]);
    if (FROM_REAL && PACKED) {
        block[SLOTS] = block[0];
        for (uint k = 0; k <= LENGTH / 2; k++) {
            Complex low = block[slot_out(k)], high = block[slot_out(LENGTH - k)];
            untangle(&low, &high, table[TURNS + k]);
            block[slot_out(LENGTH - k)] = high, block[slot_out(k)] = low;
        }
    } else if (FROM_REAL) {
        block[0].im = 0;
    }
}

// A stage makes count butterflies in a part of the block, whose elements are step apart. SPLIT leaves
// radix smaller parts to transform. MERGE, its transpose, joins such parts once they are transformed.
#define STAGE(part, radix, count, step, roots, first, second) \
    for (uint t = 0; t < count; t++) { \
        global Complex *at = part + SLOT(t); \
        global const Pair *own = table + roots + t * (radix - 1); \
        Complex x[radix]; \
        FOR(m, radix) x[m] = at[m * step]; \
        first(radix) second(radix) \
        FOR(m, radix) at[m * step] = x[m]; \
    }
#define BUTTERFLY(radix) dft##radix(x);
#define ROTATE(radix) FOR(m, radix - 1) x[m + 1] = times(x[m + 1], own[m]);
#define SPLIT(part, radix, count, step, roots) STAGE(part, radix, count, step, roots, BUTTERFLY, ROTATE)
#define MERGE(part, radix, count, step, roots) STAGE(part, radix, count, step, roots, ROTATE, BUTTERFLY)

// The last stage needs no roots. A convolution multiplies its results, the frequencies k + m SIZE/radix, and starts back at once.
#define LAST(part, radix, k) { \
        Complex x[radix]; \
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
    global Complex *block = blocks + get_global_id(0) * (SLOTS + 1);
    const uint tiles = (lines - 1) / LANES + 1, shares = (tiles - 1) / share + 1;
    uint ticket;
    while ((ticket = atomic_inc(counter)) < shares)
        for (uint tile = ticket * share; tile < min(tiles, (ticket + 1) * share); tile++) {
            const Tile in = {tile * LANES, lines - 1, ROWS_IN ? 1 : inner_in}, out = {tile * LANES, lines - 1, ROWS_OUT ? 1 : inner_out};
            const Twist twists = {twist, shift, inner_in};
            load(block, src, in, sign);
            prepare(block, table);
            STAGES
            finish(block, table);
            store(dst, block, out, twists, (Pair)(scale, sign * scale));
        }
    if (ticket == shares + get_global_size(0) - 1) atomic_xchg(counter, 0);
}
