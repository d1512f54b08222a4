// Sorts short segments in a GPU's local memory. A group takes a window of as many as fit in a tile, finds
// where each place's element comes from, and then moves the elements. So one program serves any keys of a size, with any values.
#include "sort_segments.h"
#include "sort_tile.h"

// Comparing a key with so many others costs as much as one pass.
#define COMPARISONS_PER_PASS 11

typedef struct {
	union {
		Ranking ranking;
		KEY images[PADDED(TILE)];
	} room;
	ushort sources[PADDED(TILE)];
	ushort starts[GROUP + 2]; // of the segments; more than TILE for those that do not fit
	uint bounds[TILE / 32 + 1]; // a bit for each place where a segment starts or ends
	uint count;               // of segments
	uint comparisons;         // the sum of their lengths' squares
	uint varying;
} Window;

static inline uint segment_at(local const Window *w, uint count, uint place) {
	uint s = 0;
	for (uint step = (1u << (32 - clz(count - 1))) / 2; step > 0; step /= 2)
		if (w->starts[min(s + step, count)] <= place) s += step;
	return s;
}

// These find the ends of a short segment in fewer steps than segment_at.
static inline uint begin_of(local const Window *w, uint place) {
	uint word = place / 32, bits = w->bounds[word] & ~0u >> (31 - place % 32);
	while (!bits) bits = w->bounds[--word];
	return 32 * word + 31 - clz(bits);
}

static inline uint end_of(local const Window *w, uint place) {
	uint word = place / 32, bits = w->bounds[word] & ~1u << place % 32;
	while (!bits) bits = w->bounds[++word];
	return 32 * word + 31 - clz(bits & -bits);
}

// goes_before takes two keys' images and places. One wide comparison is cheaper than three.
static inline bool goes_before(KEY a, uint i, KEY b, uint j) {
	return DIGITS < 8 ? upsample((uint)a, i) < upsample((uint)b, j) : (a < b) | (a == b & i < j);
}

// order_by_comparing counts the keys that go before each key.
static inline void order_by_comparing(local Window *w, uint len, global const KEY *keys, int floats, KEY flip) {
	local KEY *images = w->room.images;
	_Pragma("unroll 4") for (uint i = get_local_id(0); i < len; i += GROUP) images[i] = image_of(keys[i], floats, flip);
	barrier(CLK_LOCAL_MEM_FENCE);
	for (uint i = get_local_id(0); i < len; i += GROUP) {
		uint begin = begin_of(w, i), end = end_of(w, i), place = begin;
		KEY image = images[i];
		_Pragma("unroll 4") for (uint other = begin; other < end; other++) place += goes_before(images[other], other, image, i);
		w->sources[padded(place)] = i;
	}
}

// A window that is not full has fewer items for each work-item.
#ifdef WARP_PTX
#define EACH_HELD(j) EACH_ITEM(j) if (j < items)
#else
#define EACH_HELD(j) for (uint j = 0; j < items; j++)
#endif

// order_by_passes sorts the whole window by the digits that vary, and last by segment.
static inline void order_by_passes(local Window *w, uint count, uint len, global const KEY *keys, int floats, KEY flip) {
	local Ranking *ranking = &w->room.ranking;
	uint items = (len + GROUP - 1) / GROUP, mine = WARP * items * LANES + LANE;
	KEY images[ITEMS], first = image_of(keys[0], floats, flip), differences = 0;
	uint sources[ITEMS]; // with the slot in the upper half, during a pass
	EACH_ITEM(j) images[j] = keys[min(mine + j * LANES, len - 1)];
	EACH_ITEM(j) {
		uint i = sources[j] = mine + j * LANES;
		KEY image = image_of(images[j], floats, flip);
		differences |= image ^ first;
		images[j] = i < len ? image : (KEY)-1; // padding stays last
		if (j < items) w->sources[padded(i)] = i;
	}
	if (differences) atomic_or(&w->varying, nonzero_digits(differences));
	barrier(CLK_LOCAL_MEM_FENCE);

	for (uint passes = w->varying | (count > 1 && w->varying) << DIGITS; passes; passes &= passes - 1) {
		uint digit = digit_of_pass(passes, 0), shift = 8 * (digit % DIGITS);
		if (digit == DIGITS) EACH_HELD(j) images[j] = sources[j] < len ? segment_at(w, count, sources[j]) : BINS - 1;
		local uint *slots = open_ranking(ranking);
		EACH_HELD(j) atomic_inc(&slots[fresh_digit(images[j], shift)]);
		barrier(CLK_LOCAL_MEM_FENCE);

		uint owned = 0;
		EACH_OWNED(k, d) UNROLL for (uint warp = 0; warp < WARPS; warp++) owned += ranking->slots[warp][d];
		uint slot = sum_before(ranking, owned);
		EACH_OWNED(k, d) UNROLL for (uint warp = 0; warp < WARPS; warp++) {
			uint held = ranking->slots[warp][d];
			ranking->slots[warp][d] = slot;
			slot += held;
		}
		barrier(CLK_LOCAL_MEM_FENCE);

		EACH_HELD(j) sources[j] = opaque(sources[j] | padded(take_slot(ranking, slots, fresh_digit(images[j], shift))) << 16);
		barrier(CLK_LOCAL_MEM_FENCE);
		EACH_HELD(j) w->room.images[sources[j] >> 16] = images[j], w->sources[sources[j] >> 16] = sources[j];
		if (popcount(passes) == 1) break;
		barrier(CLK_LOCAL_MEM_FENCE);
		EACH_HELD(j) images[j] = w->room.images[padded(mine) + j * PADDED(LANES)], sources[j] = w->sources[padded(mine) + j * PADDED(LANES)];
		barrier(CLK_LOCAL_MEM_FENCE);
	}
}

#define EACH_PLACE(j, i) UNROLL for (uint j = 0, i = get_local_id(0); j < ITEMS; j++, i += GROUP) if (i < len)
#define SOURCE(j) w->sources[padded(get_local_id(0)) + j * PADDED(GROUP)]

// The whole group reads its elements before any of it writes.
#define REARRANGE(type, memory)                                          \
	do {                                                                 \
		global type *column = (global type *)(memory) + base;            \
		type held[ITEMS];                                                \
		EACH_ITEM(j) held[j] = column[get_local_id(0) + j * GROUP < len ? SOURCE(j) : 0]; \
		barrier(CLK_GLOBAL_MEM_FENCE);                                   \
		EACH_PLACE(j, i) column[i] = held[j];                            \
	} while (0)

// If numbering, the segments are rows, the keys stay, and the values become their columns in sorted order.
kernel GROUPED void sort_short(OUTPUT(keys), OUTPUT(values), int value_size, int numbering, int floats, ulong flip, SHARE_PARAMETERS) {
	OPEN(KEY, keys);
	OPEN(uchar, values);
	local Window window;
	local Window *w = &window;
	OPEN_SHARE(s, last);
	uint id = get_local_id(0);
	while (s < last) {
		long base = bound(segments, s);
		uint end = s + id < last ? min(bound(segments, s + id + 1) - base, TILE + 1L) : TILE + 1;
		w->starts[id + 1] = end;
		if (id <= TILE / 32) w->bounds[id] = id == 0;
		if (id == 0) w->starts[0] = w->count = w->comparisons = w->varying = 0, w->starts[GROUP + 1] = TILE + 1;
		barrier(CLK_LOCAL_MEM_FENCE);
		if (end <= TILE) {
			uint own = end - w->starts[id];
			if (own > 0) atomic_or(&w->bounds[end / 32], 1u << end % 32);
			if (own > 1) atomic_add(&w->comparisons, own * own);
			if (w->starts[id + 2] > TILE) w->count = id + 1;
		}
		barrier(CLK_LOCAL_MEM_FENCE);
		uint count = w->count, len = w->starts[count];
		s += max(count, 1u); // a long segment is left to the passes
		if (len > 0) {
			if (w->comparisons <= len * COMPARISONS_PER_PASS * (DIGITS + 1)) order_by_comparing(w, len, keys + base, floats, flip);
			else order_by_passes(w, count, len, keys + base, floats, flip);
			barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
			if (numbering) {
				for (uint i = id; i < len; i += GROUP) store_sized(values, value_size, base + i, w->sources[padded(i)] % (uint)cols);
			} else {
				REARRANGE(KEY, keys);
				if (value_size == 1) REARRANGE(uchar, values);
				if (value_size == 2) REARRANGE(ushort, values);
				if (value_size == 4) REARRANGE(uint, values);
				if (value_size == 8) REARRANGE(ulong, values);
			}
		}
		barrier(CLK_LOCAL_MEM_FENCE);
	}
}
