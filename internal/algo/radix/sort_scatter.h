// The heart of a pass on a GPU: a group moves one tile to its places in the output.
//
// The includer gives the Move of each digit, from a slot of the tile to its place. Its note_digit
// gets the tile's counts, and its finish_moves comes as late as it can, before the barrier after
// which the moves are read. AHEAD is the tiles between a fetch and its use.
#pragma once
#include "sort_tile.h"

#define STRIP (LANES * ITEMS) // a warp's part of a tile

// LOAD_STRIP fills a work-item's array from every LANES-th element, of which left remain.
#define LOAD_STRIP(array, from, left, padding) EACH_ITEM(j) array[j] = (int)(j * LANES) < (left) ? (from)[j * LANES] : (padding)

static inline KEY last_digit_key(uint shift) {
	KEY key = (KEY)(BINS - 1) << shift;
#ifdef FLOAT_KEYS
	key &= ~SIGN;
	if (sizeof(KEY) == 2) key = min(key, (KEY)0x7c00); // any more would be a NaN, which sorts first
#endif
	return key;
}

// Wide values pass through local memory in halves, so that they do not halve the tile.
#if ITEMS % 2
#error ITEMS must be even
#endif
#define ROUNDS (sizeof(VALUE) == 8 && sizeof(KEY) < 8 ? 2 : 1)
#define WINDOW PADDED(TILE / ROUNDS)

// Slots and digits wait packed into zeroed words, since registers limit how many groups run at once.
static inline void put_bits(uint *words, uint i, uint width, uint x) { words[i * width / 32] = opaque(words[i * width / 32] + (x << i * width % 32)); }
static inline uint get_bits(const uint *words, uint i, uint width) { return opaque(words[i * width / 32]) >> i * width % 32 & ((1u << width) - 1); }

typedef union {
	Ranking ranking;
	KEY keys[PADDED(TILE)];
	VALUE values[WINDOW];
} Shared;

// scatter_tile sorts len keys by digit in local memory, so that they leave in runs.
static inline __attribute__((always_inline)) void scatter_tile(local Shared *shared, local Places *places, Cursor *cursor,
		global KEY *keys_out, global VALUE *values_out, global const KEY *tile_keys, global const VALUE *tile_values,
		uint len, bool fetching, uint shift) {
	local Ranking *ranking = &shared->ranking;
	uint id = get_local_id(0), mine = WARP * STRIP + LANE;

	// Padding has the last digit and comes last, so it takes the slots from len on.
	KEY keys[ITEMS];
	LOAD_STRIP(keys, tile_keys + mine, (int)(len - mine), last_digit_key(shift));
	if (fetching) fetch(tile_keys + AHEAD * TILE, TILE * sizeof(KEY));
	if (PAIRS && len == TILE) fetch(tile_values, TILE * sizeof(VALUE));

	local uint *slots = open_ranking(ranking);
	EACH_ITEM(j) atomic_inc(&slots[fresh_digit(keys[j], shift)]);
	barrier(CLK_LOCAL_MEM_FENCE);

	// Each warp's count of a digit becomes its first slot for that digit.
	uint counts[OWNED][WARPS], owned = 0;
	EACH_OWNED(k, d) UNROLL for (uint w = 0; w < WARPS; w++) owned += counts[k][w] = ranking->slots[w][d];
	uint slot = sum_before(ranking, owned);
	EACH_OWNED(k, d) {
		uint first = slot;
		UNROLL for (uint w = 0; w < WARPS; w++) {
			ranking->slots[w][d] = slot;
			slot += counts[k][w];
		}
		note_digit(cursor, places, k, d, first, slot - first);
	}
	barrier(CLK_LOCAL_MEM_FENCE);

	uint taken[(ITEMS + 1) / 2] = {0};
	EACH_ITEM(j) put_bits(taken, j, 16, padded(take_slot(ranking, slots, fresh_digit(keys[j], shift))));
	barrier(CLK_LOCAL_MEM_FENCE);
	EACH_ITEM(j) shared->keys[get_bits(taken, j, 16)] = keys[j];
	finish_moves(cursor, places);
	barrier(CLK_LOCAL_MEM_FENCE);

	VALUE values[ITEMS];
	if (PAIRS) LOAD_STRIP(values, tile_values + mine, (int)(len - mine), 0);
	uint digits[(ITEMS + 3) / 4] = {0};
	int left = len - id;
	EACH_ITEM(j) {
		KEY key = shared->keys[PADDED(id) + j * PADDED(GROUP)];
		uint d = fresh_digit(key, shift);
		Move move = places->moves[d];
		if ((int)(j * GROUP) < left) keys_out[move + id + j * GROUP] = key;
		if (PAIRS) put_bits(digits, j, 8, d);
	}
	UNROLL for (uint round = 0; round < PAIRS * ROUNDS; round++) {
		barrier(CLK_LOCAL_MEM_FENCE);
		EACH_ITEM(j) {
			uint at = get_bits(taken, j, 16) - round * WINDOW;
			if (ROUNDS == 1 || at < WINDOW) shared->values[at] = values[j];
		}
		barrier(CLK_LOCAL_MEM_FENCE);
		UNROLL for (uint i = 0, j = round * ITEMS / ROUNDS; i < ITEMS / ROUNDS; i++, j++) {
			VALUE value = shared->values[PADDED(id) + i * PADDED(GROUP)];
			Move move = places->moves[get_bits(digits, j, 8)];
			if ((int)(j * GROUP) < left) values_out[move + id + j * GROUP] = value;
		}
	}
}
