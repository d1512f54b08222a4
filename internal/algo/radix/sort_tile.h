// What the GPU's kernels share. A tile is ITEMS keys for each of GROUP work-items.
#pragma once
#include "sort_warp.h"

#define GROUPED __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define TILE (GROUP * ITEMS)
#define EACH_ITEM(j) UNROLL for (uint j = 0; j < ITEMS; j++)

// A gap after every 32 slots keeps evenly spread digits off one bank.
#define PADDED(slot) ((slot) + (slot) / 32)
static inline uint padded(uint slot) { return PADDED(slot); }

// A work-item looks after OWNED neighbouring digits.
#define OWNED ((BINS + GROUP - 1) / GROUP)
#define EACH_OWNED(k, d) UNROLL for (uint k = 0, d = get_local_id(0) * OWNED; k < OWNED; k++, d++) if (GROUP <= BINS || d < BINS)

#define PACK (16 / sizeof(KEY)) // keys in one load
#define LOADS 4                 // loads in flight for each work-item

static inline KEY tally_key(local uint *counts, uint rows, uint shift, KEY key) {
	UNROLL for (uint row = 0; row < rows; row++) atomic_inc(&counts[row * BINS + digit_of(key, shift + 8 * row)]);
	return ordered(key);
}

// tally counts the digits from shift upwards, each in its row of counts. It returns
// the bits in which this work-item's share of the keys differs from first.
static inline KEY tally(local uint *counts, uint rows, uint shift, global const KEY *keys, uint len, KEY first) {
	uint id = get_local_id(0), head = min(len, (uint)(-(size_t)keys % 16 / sizeof(KEY))); // before the first aligned load
	KEY differences = id < head ? tally_key(counts, rows, shift, keys[id]) ^ first : 0;
	keys += head, len -= head;
	uint packs = len / PACK;
	global const uint4 *packed = (global const uint4 *)keys;
	for (uint i = id; i < packs; i += LOADS * GROUP) {
		union { uint4 all; KEY keys[PACK]; } loaded[LOADS];
		UNROLL for (uint j = 0; j < LOADS; j++) loaded[j].all = packed[min(i + j * GROUP, packs - 1)];
		UNROLL for (uint j = 0; j < LOADS; j++) {
			if (i + j * GROUP >= packs) break;
			UNROLL for (uint k = 0; k < PACK; k++) differences |= tally_key(counts, rows, shift, loaded[j].keys[k]) ^ first;
		}
	}
	if (packs * PACK + id < len) differences |= tally_key(counts, rows, shift, keys[packs * PACK + id]) ^ first;
	return differences;
}

// Counts are added up in two steps, by runs of bins.
#define RUN 16

// DEFINE_SUMS defines sum_runs, and for after a barrier sum_below, which adds up the counts in i's row before it.
#define DEFINE_SUMS(type)                                                                      \
	static inline void sum_runs(local type *runs, local const type *counts, uint rows) {       \
		for (uint run = get_local_id(0); run < rows * BINS / RUN; run += GROUP) {              \
			type sum = 0;                                                                      \
			for (uint i = 0; i < RUN; i++) sum += counts[run * RUN + i];                       \
			runs[run] = sum;                                                                   \
		}                                                                                      \
	}                                                                                          \
	static inline type sum_below(local const type *runs, local const type *counts, uint i) {   \
		type sum = 0;                                                                          \
		for (uint run = i / BINS * (BINS / RUN); run < i / RUN; run++) sum += runs[run];       \
		for (uint before = i / RUN * RUN; before < i; before++) sum += counts[before];         \
		return sum;                                                                            \
	}
