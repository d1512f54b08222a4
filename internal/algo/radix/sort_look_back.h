// Where a block's keys go, from what the blocks before it publish. One survey
// then serves all passes. A block is one tile, and there are at most 2^30 keys.
//
// Blocks are handed out by a counter, so a group waits only for groups that have started.
#pragma once
#include "sort_tile.h"

// The state starts zeroed, and has rows of BINS words: one with a counter for each
// pass, one for each digit with the places where its values start, and one for each block.
#define DIGITS ((uint)sizeof(KEY))
#define STARTS(state, digit) ((state) + (1 + (digit)) * BINS)
#define BLOCK_ROW(state, block) ((state) + (1 + DIGITS + (block)) * BINS)

// A block publishes its own count, and later the sum up to itself, each under a tag.
// Tags count up with the passes, so that what one pass leaves means nothing to the next.
#define TAG (1u << 30)

// survey adds the counts of all digits in a chunk to the state, and notes which digits vary in it.
kernel GROUPED void survey(OUTPUT(state), OUTPUT(varying), INPUT(keys), ulong n, ulong chunk_len) {
	OPEN(uint, state);
	OPEN(uint, varying);
	OPEN(const KEY, keys);
	local uint counts[DIGITS * BINS], varies;
	ulong start = get_group_id(0) * chunk_len;

	for (uint i = get_local_id(0); i < DIGITS * BINS; i += GROUP) counts[i] = 0;
	if (get_local_id(0) == 0) varies = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	note_varying(varying, &varies, tally(counts, DIGITS, 0, keys + start, min(chunk_len, n - start), ordered(keys[0])));
	for (uint i = get_local_id(0); i < DIGITS * BINS; i += GROUP) atomic_add(&STARTS(state, 0)[i], counts[i]);
}

// scan, a group for each digit, turns its counts into starts.
kernel GROUPED void scan(OUTPUT(state), uint lowest_top_digit, uint flip) {
	OPEN(uint, state);
	local uint counts[BINS];
	uint lowest = (get_group_id(0) == DIGITS - 1 ? lowest_top_digit : 0) ^ flip;
	global uint *starts = STARTS(state, get_group_id(0));
	EACH_OWNED(k, d) counts[d ^ lowest] = starts[d];
	barrier(CLK_LOCAL_MEM_FENCE);
	EACH_OWNED(k, d) {
		uint sum = 0;
		for (uint before = 0; before < (d ^ lowest); before++) sum += counts[before];
		starts[d] = sum;
	}
}

#define PLACE_KERNEL_PARAMETERS OUTPUT(state), uint pass
#define OPEN_PLACES OPEN(uint, state);
#define PLACE_PARAMETERS global uint *state, uint pass
#define PLACE_ARGUMENTS state, pass

typedef uint Move;
typedef struct {
	Move moves[BINS];
	uint counts[BINS], block;
} Places;
typedef struct {
	uint block, own_tag;
	global const uint *starts;
	volatile global uint *row;
} Cursor;

static inline void open_block(Cursor *c, local Places *places, uint shift, PLACE_PARAMETERS) {
	if (get_local_id(0) == 0) places->block = atomic_inc(&state[pass]);
	barrier(CLK_LOCAL_MEM_FENCE);
	c->block = places->block;
	c->own_tag = (2 * pass + 1) * TAG;
	c->starts = STARTS(state, shift / 8);
	c->row = BLOCK_ROW(state, c->block);
}

static inline void note_digit(Cursor *c, local Places *places, uint k, uint d, uint first_slot, uint count) {
	c->row[d] = c->own_tag + (c->block == 0) * TAG + count;
	places->moves[d] = first_slot;
	places->counts[d] = count;
}

// sum_of_earlier adds up the blocks before this one, from the nearest to one that has its sum.
static inline uint sum_of_earlier(const Cursor *c, uint d) {
	enum { ROWS = 4 }; // in flight
	uint sum = 0;
	bool done = c->block == 0;
	for (int back = 1; !done;) {
		uint seen[ROWS];
		UNROLL for (int i = 0; i < ROWS; i++) seen[i] = c->row[(int)d - min(back + i, (int)c->block) * BINS];
		UNROLL for (int i = 0; i < ROWS; i++) {
			uint stage = (seen[i] - c->own_tag) / TAG;
			if (done || stage > 1) break;
			sum += seen[i] % TAG, back++, done = stage == 1;
		}
	}
	return sum;
}

// Only the last block's sum can reach the tag, and no block reads that.
static inline void finish_moves(Cursor *c, local Places *places) {
	EACH_OWNED(k, d) {
		uint start = c->starts[d], earlier = sum_of_earlier(c, d);
		c->row[d] = c->own_tag + TAG + earlier + places->counts[d];
		places->moves[d] = start + earlier - places->moves[d];
	}
}
