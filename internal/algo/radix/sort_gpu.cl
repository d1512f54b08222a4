// One pass of the radix sort on a GPU, where a group scatters a block.
//
// Either header gives the move of each digit, from a slot of the tile to its place in the
// output: open_block takes a block, note_digit gets each tile's counts, and finish_moves
// comes as late as it can, before the barrier after which the moves are read.
#ifdef LOOK_BACK
#include "sort_look_back.h"
#else
#include "sort_counted.h"
#endif

#define AHEAD 32              // blocks between a fetch and its use
#define STRIP (LANES * ITEMS) // a warp's part of a tile
#define EACH_ITEM(j) UNROLL for (uint j = 0; j < ITEMS; j++)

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

// A gap after every 32 slots keeps evenly spread digits off one bank.
#define PADDED(slot) ((slot) + (slot) / 32)
static inline uint padded(uint slot) { return PADDED(slot); }

// Wide values pass through local memory in halves, so that they do not halve the tile.
#if ITEMS % 2
#error ITEMS must be even
#endif
#define ROUNDS (sizeof(VALUE) == 8 && sizeof(KEY) < 8 ? 2 : 1)
#define WINDOW PADDED(TILE / ROUNDS)

// Slots and digits wait packed into zeroed words, since registers limit how many groups run at once.
static inline void put_bits(uint *words, uint i, uint width, uint x) { words[i * width / 32] = opaque(words[i * width / 32] + (x << i * width % 32)); }
static inline uint get_bits(const uint *words, uint i, uint width) { return opaque(words[i * width / 32]) >> i * width % 32 & ((1u << width) - 1); }

// scatter sorts each tile by digit in local memory, so that it leaves in runs.
kernel GROUPED void scatter(OUTPUT(keys_out), OUTPUT(values_out), INPUT(keys_in), INPUT(values_in),
                            ulong n, uint shift, PLACE_KERNEL_PARAMETERS) {
	OPEN(KEY, keys_out);
	OPEN(VALUE, values_out);
	OPEN(const KEY, keys_in);
	OPEN(const VALUE, values_in);
	OPEN_PLACES
	local union {
		Ranking ranking;
		KEY keys[PADDED(TILE)];
		VALUE values[WINDOW];
	} shared;
	local Ranking *ranking = &shared.ranking;
	local Places places;

	uint id = get_local_id(0), mine = WARP * STRIP + LANE;
	Cursor cursor;
	open_block(&cursor, &places, shift, PLACE_ARGUMENTS);

	for (uint tile = 0; tile < TILES; tile++) {
		ulong start = (ulong)cursor.block * BLOCK + tile * TILE;
		if (tile > 0 && start >= n) break;
		uint len = min((ulong)TILE, n - start);
		global const KEY *tile_keys = keys_in + start;
		global const VALUE *tile_values = values_in + start;

		// Padding has the last digit and comes last, so it takes the slots from len on.
		KEY keys[ITEMS];
		LOAD_STRIP(keys, tile_keys + mine, (int)(len - mine), last_digit_key(shift));
		if (start + (AHEAD + 1) * BLOCK <= n) fetch(tile_keys + AHEAD * BLOCK, TILE * sizeof(KEY));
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
			note_digit(&cursor, &places, k, d, first, slot - first);
		}
		barrier(CLK_LOCAL_MEM_FENCE);

		uint taken[(ITEMS + 1) / 2] = {0};
		EACH_ITEM(j) put_bits(taken, j, 16, padded(take_slot(ranking, slots, fresh_digit(keys[j], shift))));
		barrier(CLK_LOCAL_MEM_FENCE);
		EACH_ITEM(j) shared.keys[get_bits(taken, j, 16)] = keys[j];
		finish_moves(&cursor, &places);
		barrier(CLK_LOCAL_MEM_FENCE);

		VALUE values[ITEMS];
		if (PAIRS) LOAD_STRIP(values, tile_values + mine, (int)(len - mine), 0);
		uint digits[(ITEMS + 3) / 4] = {0};
		int left = len - id;
		EACH_ITEM(j) {
			KEY key = shared.keys[PADDED(id) + j * PADDED(GROUP)];
			uint d = fresh_digit(key, shift);
			Move move = places.moves[d];
			if ((int)(j * GROUP) < left) keys_out[move + id + j * GROUP] = key;
			if (PAIRS) put_bits(digits, j, 8, d);
		}
		UNROLL for (uint round = 0; round < PAIRS * ROUNDS; round++) {
			barrier(CLK_LOCAL_MEM_FENCE);
			EACH_ITEM(j) {
				uint at = get_bits(taken, j, 16) - round * WINDOW;
				if (ROUNDS == 1 || at < WINDOW) shared.values[at] = values[j];
			}
			barrier(CLK_LOCAL_MEM_FENCE);
			UNROLL for (uint i = 0, j = round * ITEMS / ROUNDS; i < ITEMS / ROUNDS; i++, j++) {
				VALUE value = shared.values[PADDED(id) + i * PADDED(GROUP)];
				Move move = places.moves[get_bits(digits, j, 8)];
				if ((int)(j * GROUP) < left) values_out[move + id + j * GROUP] = value;
			}
		}
		if (TILES > 1) barrier(CLK_LOCAL_MEM_FENCE);
	}
}
