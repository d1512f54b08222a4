// One pass of the radix sort on a GPU. The keys divide into chunks, those into
// blocks, and those into TILES tiles of ITEMS keys for each of GROUP work-items.
// A group counts a chunk, and a group scatters a block, so no group waits for another.
#include "sort_warp.h"

#define GROUPED __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define TILE (GROUP * ITEMS)
#define TILES ((LEAST_BLOCK + TILE - 1) / TILE)
#define BLOCK (TILE * TILES)
#define STRIP (LANES * ITEMS) // a warp's part of a tile

// A work-item looks after OWNED neighbouring digits.
#define OWNED ((BINS + GROUP - 1) / GROUP)
#define EACH_OWNED(k, d) UNROLL for (uint k = 0, d = get_local_id(0) * OWNED; k < OWNED; k++, d++) if (GROUP <= BINS || d < BINS)
#define EACH_ITEM(j) UNROLL for (uint j = 0; j < ITEMS; j++)

#define PACK (16 / sizeof(KEY)) // keys in one load
#define LOADS 4                 // loads in flight for each work-item

// count fills a chunk's row of the table, and notes which digits vary in it.
// Each block's row of earlier gets the counts of the chunk up to that block.
kernel GROUPED void count(global ulong *table, global uint *varying, global const uchar *key_bytes, ulong n, ulong chunk_len, uint shift,
                          global uint *earlier) {
	local uint counts[BINS], varies;
	uint id = get_local_id(0);
	ulong chunk = get_group_id(0), end = min(n, (chunk + 1) * chunk_len);
	global const KEY *keys = (global const KEY *)key_bytes;
	KEY first = ordered(keys[0]), differences = 0;

	EACH_OWNED(k, d) counts[d] = 0;
	if (id == 0) varies = 0;
	earlier += chunk * (chunk_len / BLOCK) * BINS;
	for (ulong start = chunk * chunk_len; start < end; start += BLOCK, earlier += BINS) {
		EACH_OWNED(k, d) earlier[d] = counts[d];
		barrier(CLK_LOCAL_MEM_FENCE);
		uint len = min((ulong)BLOCK, end - start), packs = len / PACK;
		global const uint4 *packed = (global const uint4 *)(keys + start);
		for (uint i = id; i < packs; i += LOADS * GROUP) {
			union { uint4 all; KEY keys[PACK]; } loaded[LOADS];
			UNROLL for (uint j = 0; j < LOADS; j++) loaded[j].all = packed[min(i + j * GROUP, packs - 1)];
			UNROLL for (uint j = 0; j < LOADS; j++) {
				if (i + j * GROUP >= packs) break;
				UNROLL for (uint k = 0; k < PACK; k++) {
					differences |= ordered(loaded[j].keys[k]) ^ first;
					atomic_inc(&counts[digit_of(loaded[j].keys[k], shift)]);
				}
			}
		}
		if (packs * PACK + id < len) {
			KEY key = keys[start + packs * PACK + id];
			differences |= ordered(key) ^ first;
			atomic_inc(&counts[digit_of(key, shift)]);
		}
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	EACH_OWNED(k, d) table[chunk * BINS + d] = counts[d];
	atomic_or(&varies, nonzero_digits(differences));
	barrier(CLK_LOCAL_MEM_FENCE);
	if (id == 0) varying[chunk] = varies;
}

// scan, one group, replaces each row of the table by the sum of those before it,
// and adds a last row with the place where each digit starts.
kernel GROUPED void scan(global ulong *table, uint chunks, uint lowest_digit) {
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

// LOAD_STRIP fills a work-item's array from every LANES-th element, of which left remain.
#define LOAD_STRIP(array, from, left, padding) EACH_ITEM(j) array[j] = (int)(j * LANES) < (left) ? (from)[j * LANES] : (padding)

static inline KEY last_digit_key(uint shift) {
	KEY key = (KEY)(BINS - 1) << shift;
#ifdef FLOAT_KEYS
	key &= ~SIGN;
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
kernel GROUPED void scatter(global uchar *key_bytes_out, global uchar *value_bytes_out, global const uchar *key_bytes, global const uchar *value_bytes,
                            global const ulong *table, ulong n, uint shift, global const uint *earlier, uint blocks_in_chunk, uint chunks) {
	local union {
		Ranking ranking;
		KEY keys[PADDED(TILE)];
		VALUE values[WINDOW];
	} shared;
	local Ranking *ranking = &shared.ranking;
	local ulong moves[BINS]; // from a slot of the tile to its place in the output

	uint id = get_local_id(0), block = get_group_id(0), mine = WARP * STRIP + LANE;
	global KEY *keys_out = (global KEY *)key_bytes_out + id;
	global VALUE *values_out = (global VALUE *)value_bytes_out + id;

	ulong next[OWNED];
	EACH_OWNED(k, d) next[k] = table[chunks * BINS + d] + table[block / blocks_in_chunk * BINS + d] + earlier[(ulong)block * BINS + d];

	for (uint tile = 0; tile < TILES; tile++) {
		ulong start = (ulong)block * BLOCK + tile * TILE;
		if (tile > 0 && start >= n) break;
		uint len = min((ulong)TILE, n - start);
		global const KEY *tile_keys = (global const KEY *)key_bytes + start;
		global const VALUE *tile_values = (global const VALUE *)value_bytes + start;

		// Padding has the last digit and comes last, so it takes the slots from len on.
		KEY keys[ITEMS];
		LOAD_STRIP(keys, tile_keys + mine, (int)(len - mine), last_digit_key(shift));

		local uint *slots = open_ranking(ranking);
		EACH_ITEM(j) atomic_inc(&slots[fresh_digit(keys[j], shift)]);
		barrier(CLK_LOCAL_MEM_FENCE);

		// Each warp's count of a digit becomes its first slot for that digit.
		uint counts[OWNED][WARPS], owned = 0;
		EACH_OWNED(k, d) UNROLL for (uint w = 0; w < WARPS; w++) owned += counts[k][w] = ranking->slots[w][d];
		uint slot = sum_before(ranking, owned);
		EACH_OWNED(k, d) {
			ulong move = moves[d] = next[k] - slot;
			UNROLL for (uint w = 0; w < WARPS; w++) {
				ranking->slots[w][d] = slot;
				slot += counts[k][w];
			}
			next[k] = move + slot;
		}
		barrier(CLK_LOCAL_MEM_FENCE);

		uint taken[(ITEMS + 1) / 2] = {0};
		EACH_ITEM(j) put_bits(taken, j, 16, padded(take_slot(ranking, slots, fresh_digit(keys[j], shift))));
		barrier(CLK_LOCAL_MEM_FENCE);
		EACH_ITEM(j) shared.keys[get_bits(taken, j, 16)] = keys[j];
		barrier(CLK_LOCAL_MEM_FENCE);

		VALUE values[ITEMS];
		if (PAIRS) LOAD_STRIP(values, tile_values + mine, (int)(len - mine), 0);
		uint digits[(ITEMS + 3) / 4] = {0};
		int left = len - id;
		EACH_ITEM(j) {
			KEY key = shared.keys[PADDED(id) + j * PADDED(GROUP)];
			uint d = fresh_digit(key, shift);
			ulong move = moves[d];
			if ((int)(j * GROUP) < left) keys_out[move + j * GROUP] = key;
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
				ulong move = moves[get_bits(digits, j, 8)];
				if ((int)(j * GROUP) < left) values_out[move + j * GROUP] = value;
			}
		}
		if (TILES > 1) barrier(CLK_LOCAL_MEM_FENCE);
	}
}
