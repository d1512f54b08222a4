// Copies a tile of LANES lines to and from a block, which has one line in each lane of its vectors.
//
// Rows are transposed in pieces of 16 bytes, since shuffles within those are the cheapest. cpu.go defines:
//
//   PIECE                      floats in a piece
//   EVENS(a, b), ODDS(a, b)    in each piece, those floats of a's and then of b's
//   OF_PIECES(f), EACH_PIECE(f, v)   the vector of f(0), f(1), ...; calls of f(i, piece i of v)
//   ZIP_LOW(a, b), ZIP_HIGH(a, b)    the halves of a[0], b[0], a[1], b[1], ...
#pragma once
#define GROUP 1
#include "fetch.h"
#include "fft_pass.h"

#define FOR(i, n) UNROLL for (uint i = 0; i < (n); i++)
#define ROLLED _Pragma("unroll 1")

// Element LENGTH, which a real transform has, goes after all the others.
INLINE uint slot_in(uint j) { return TO_REAL && PACKED && j == LENGTH ? SIZE : j; }

// LANES complex numbers that lie side by side.
INLINE Complex read_run(global const T *from) {
    const V a = JOIN(vload, LANES)(0, from), b = JOIN(vload, LANES)(1, from);
    return complex_of((V)(a.even, b.even), (V)(a.odd, b.odd));
}

INLINE void write_run(global T *to, Complex z) {
    JOIN(vstore, LANES)(ZIP_LOW(z.re, z.im), 0, to);
    JOIN(vstore, LANES)(ZIP_HIGH(z.re, z.im), 1, to);
}

// Transposes each square of PIECE pieces.
INLINE void transpose(V *squares) {
    UNROLL for (uint width = 1; width < PIECE; width *= 2) {
        V next[PIECE];
        FOR(i, PIECE / 2) {
            const V a = squares[2 * i], b = squares[2 * i + 1];
            next[i] = EVENS(a, b), next[i + PIECE / 2] = ODDS(a, b);
        }
        FOR(i, PIECE) squares[i] = next[i];
    }
}

// The lines of a tile. Lanes past the last line repeat it.
typedef struct {
    uint first, last, inner;
} Tile;

INLINE uint line_of(Tile tile, uint lane) { return min(tile.first + lane, tile.last); }

INLINE bool side_by_side(uint first, uint inner) { return first % inner + LANES <= inner; }

INLINE void load(global Complex *block, global const T *src, Tile tile, T sign) {
    if (!ROWS_IN && side_by_side(tile.first, tile.inner)) {
        global const T *from = src + line_start(tile.first, IN_FLOATS, tile.inner, false);
        ROLLED for (uint j = 0; j < LENGTH; j++, from += 2 * (ulong)tile.inner) {
            FETCH(from + 2 * LANES); // for the next tile
            const Complex z = read_run(from);
            block[j] = complex_of(z.re, z.im * sign);
        }
        return;
    }
    global const T *lines[LANES];
    FOR(lane, LANES) lines[lane] = src + line_start(line_of(tile, lane), IN_FLOATS, tile.inner, ROWS_IN);
    const uint whole = ROWS_IN ? IN_FLOATS / PIECE * PIECE : 0;
    ROLLED for (ulong at = 0; at < whole; at += PIECE) {
        V squares[PIECE];
#define READ_PIECE(piece) JOIN(vload, PIECE)(0, lines[piece * PIECE + i] + at)
        FOR(i, PIECE) squares[i] = OF_PIECES(READ_PIECE);
        transpose(squares);
        FOR(i, PIECE / IN_PARTS)
            block[slot_in(at / IN_PARTS + i)] = complex_of(squares[IN_PARTS * i], IN_PARTS == 2 ? squares[IN_PARTS * i + IN_PARTS - 1] * sign : (V)0);
    }
    ROLLED for (uint j = whole / IN_PARTS; j < IN_FLOATS / IN_PARTS; j++) {
        const ulong at = IN_PARTS * (ulong)tile.inner * j;
        global T *to = (global T *)(block + slot_in(j));
        FOR(lane, LANES) to[lane] = lines[lane][at], to[LANES + lane] = IN_PARTS == 2 ? lines[lane][at + 1] * sign : 0;
    }
}

// A table of twists; see low_row.
typedef struct {
    global const Pair *table;
    uint shift, inner_in;
} Twist;

// Multiplies the results by their roots. Mostly the lanes have one position r, or have r, r + 1, and so on.
// The roots for 0, 1, and so on, which come before the table's rows, then make up the difference.
INLINE void twist_block(global Complex *block, Tile tile, Twist twist) {
    const bool together = side_by_side(tile.first, ROWS_OUT ? twist.inner_in : tile.inner);
    ROLLED for (uint lane = 0; lane < (together ? 1 : LANES); lane++) {
        const uint r = twist_of(line_of(tile, lane), twist.inner_in, tile.inner);
        global const Pair *low = twist.table + low_row(r, twist.shift) * TWISTS, *high = twist.table + high_row(r, twist.shift) * TWISTS;
        ROLLED for (uint k = 0; k < LENGTH; k++) {
            const Pair root = pair_times(low[k], high[k]);
            global Complex *z = block + SLOT_OUT(k);
            if (together && ROWS_OUT) {
                const Complex a = times(read_run((global const T *)(twist.table - LENGTH * LANES + k * LANES)), root), b = *z;
                *z = complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
            } else if (together) {
                *z = times(*z, root);
            } else {
                global T *parts = (global T *)z + lane;
                const Pair turned = pair_times((Pair)(parts[0], parts[LANES]), root);
                parts[0] = turned.x, parts[LANES] = turned.y;
            }
        }
    }
}

INLINE Complex result(global const Complex *block, uint k, Pair scale) {
    const Complex z = block[SLOT_OUT(k)];
    return complex_of(z.re * scale.x, z.im * scale.y);
}

INLINE void store(global T *dst, global const Complex *block, Tile tile, Pair scale) {
    if (!ROWS_OUT && side_by_side(tile.first, tile.inner)) {
        global T *to = dst + line_start(tile.first, OUT_FLOATS, tile.inner, false);
        ROLLED for (uint k = 0; k < LENGTH; k++, to += 2 * (ulong)tile.inner) {
            write_run(to, result(block, k, scale));
        }
        return;
    }
    global T *lines[LANES];
    FOR(lane, LANES) lines[lane] = dst + line_start(line_of(tile, lane), OUT_FLOATS, tile.inner, ROWS_OUT);
    const uint whole = ROWS_OUT ? OUT_FLOATS / PIECE * PIECE : 0;
    ROLLED for (ulong at = 0; at < whole; at += PIECE) {
        V squares[PIECE];
        FOR(i, PIECE / OUT_PARTS) {
            const Complex z = result(block, at / OUT_PARTS + i, scale);
            squares[OUT_PARTS * i + OUT_PARTS - 1] = z.im, squares[OUT_PARTS * i] = z.re;
        }
        transpose(squares);
#define WRITE_PIECE(piece, floats) JOIN(vstore, PIECE)(floats, 0, lines[piece * PIECE + i] + at)
        FOR(i, PIECE) EACH_PIECE(WRITE_PIECE, squares[i]);
    }
    ROLLED for (uint k = whole / OUT_PARTS; k < OUT_FLOATS / OUT_PARTS; k++) {
        const ulong at = OUT_PARTS * (ulong)tile.inner * k;
        global const T *from = (global const T *)(block + SLOT_OUT(k));
        FOR(lane, LANES) {
            lines[lane][at] = from[lane] * scale.x;
            if (OUT_PARTS == 2) lines[lane][at + 1] = from[LANES + lane] * scale.y;
        }
    }
}
