// Where a block's keys go, from a count and a scan before each pass. No group waits for another.
#pragma once
#include "sort_tile.h"

// count fills a chunk's row of the table, and notes which digits vary in it.
// Each block's row of earlier gets the counts of the chunk up to that block.
kernel GROUPED void count(OUTPUT(table), OUTPUT(varying), INPUT(keys), ulong n, ulong chunk_len, uint shift,
                          OUTPUT(earlier)) {
	OPEN(ulong, table);
	OPEN(uint, varying);
	OPEN(const KEY, keys);
	OPEN(uint, earlier);
	local uint counts[BINS], varies;
	ulong chunk = get_group_id(0), end = min(n, (chunk + 1) * chunk_len);
	KEY first = ordered(keys[0]), differences = 0;

	EACH_OWNED(k, d) counts[d] = 0;
	if (get_local_id(0) == 0) varies = 0;
	earlier += chunk * (chunk_len / BLOCK) * BINS;
	for (ulong start = chunk * chunk_len; start < end; start += BLOCK, earlier += BINS) {
		EACH_OWNED(k, d) earlier[d] = counts[d];
		barrier(CLK_LOCAL_MEM_FENCE);
		differences |= tally(counts, 1, shift, keys + start, min((ulong)BLOCK, end - start), first);
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	EACH_OWNED(k, d) table[chunk * BINS + d] = counts[d];
	note_varying(varying, &varies, differences);
}

// scan, one group, replaces each row of the table by the sum of those before it,
// and adds a last row with the place where each digit starts.
kernel GROUPED void scan(OUTPUT(table), uint chunks, uint lowest_digit) {
	OPEN(ulong, table);
	local ulong totals[BINS];
	enum { ROWS = 16 }; // in flight
	EACH_OWNED(k, d) {
		ulong sum = 0;
		for (uint row = 0; row < chunks; row += ROWS) {
			ulong counts[ROWS];
			UNROLL for (uint j = 0; j < ROWS; j++) counts[j] = row + j < chunks ? table[(row + j) * BINS + d] : 0;
			UNROLL for (uint j = 0; j < ROWS; j++) {
				if (row + j < chunks) table[(row + j) * BINS + d] = sum;
				sum += counts[j];
			}
		}
		totals[d ^ lowest_digit] = sum;
	}
	barrier(CLK_LOCAL_MEM_FENCE);
	if (get_local_id(0) == 0) {
		ulong sum = 0;
		for (uint d = 0; d < BINS; d++) {
			table[chunks * BINS + (d ^ lowest_digit)] = sum;
			sum += totals[d];
		}
	}
}

#define PLACE_KERNEL_PARAMETERS INPUT(table), INPUT(earlier), uint blocks_in_chunk, uint chunks
#define OPEN_PLACES OPEN(const ulong, table); OPEN(const uint, earlier);
#define PLACE_PARAMETERS global const ulong *table, global const uint *earlier, uint blocks_in_chunk, uint chunks
#define PLACE_ARGUMENTS table, earlier, blocks_in_chunk, chunks

typedef ulong Move;
typedef struct { Move moves[BINS]; } Places;
typedef struct {
	uint block;
	ulong next[OWNED];
} Cursor;

static inline void open_block(Cursor *c, local Places *places, uint shift, PLACE_PARAMETERS) {
	uint block = c->block = get_group_id(0);
	EACH_OWNED(k, d) c->next[k] = table[chunks * BINS + d] + table[block / blocks_in_chunk * BINS + d] + earlier[(ulong)block * BINS + d];
}

static inline void note_digit(Cursor *c, local Places *places, uint k, uint d, uint first_slot, uint count) {
	places->moves[d] = c->next[k] - first_slot;
	c->next[k] += count;
}

static inline void finish_moves(Cursor *c, local Places *places) {}
