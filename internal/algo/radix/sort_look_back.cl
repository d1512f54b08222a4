// Passes on a GPU that place a block's keys from what the blocks before it publish. One
// survey then serves all passes. A block is one tile, and there are at most 2^30 keys.
//
// Blocks are handed out by a counter, so a group waits only for groups that have started.
#include "sort_tile.h"

// The state has rows of BINS words: one with a counter and a shift for each pass,
// one for each digit with the places where its values start, and one for each block.
#define SHIFTS(state) ((state) + BINS / 2)
enum { COPY = 8 * DIGITS, SKIP }; // in place of a shift
#define STARTS(state, digit) ((state) + (1 + (digit)) * BINS)
#define BLOCK_ROW(state, block) ((state) + (1 + DIGITS + (block)) * BINS)

// A block publishes its own count, and later the sum up to itself, each under a tag.
// Tags count up with the passes, so that what one pass leaves means nothing to the next.
#define TAG (1u << 30)

DEFINE_SUMS(uint)

// count_group returns how many groups came before. The last one sees their atomic operations.
static inline uint count_group(global uint *counter) {
#ifdef WARP_PTX
	uint before;
	__asm__ volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(before) : "l"(counter) : "memory");
	return before;
#else
	return atomic_inc(counter);
#endif
}

// survey prepares the state. Each group counts all digits in a chunk of whole blocks, and the
// last one turns the totals into starts. zeroed is algo.Call.Zeroed.
kernel GROUPED void survey(OUTPUT(state), OUTPUT(zeroed), INPUT(keys), ulong n, ulong chunk_len, ulong flip) {
	OPEN(uint, state);
	OPEN(uint, zeroed);
	OPEN(const KEY, keys);
	local uint counts[DIGITS * BINS], runs[DIGITS * BINS / RUN], varying, before;
	global uint *totals = zeroed + BINS;
	ulong start = get_group_id(0) * chunk_len;
	uint id = get_local_id(0), len = min(chunk_len, n - start);
#define EACH_COUNT(i) for (uint i = id; i < DIGITS * BINS; i += GROUP)
#define RANKED(i) ((i) ^ (uchar)(flip >> (i) / BINS * 8))

	EACH_COUNT(i) counts[i] = 0;
	global uint *rows = BLOCK_ROW(state, (uint)start / TILE);
	for (uint i = id; i < (len + TILE - 1) / TILE * BINS; i += GROUP) rows[i] = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	tally(counts, DIGITS, 0, keys + start, len, 0);
	barrier(CLK_LOCAL_MEM_FENCE);
	EACH_COUNT(i) if (counts[i]) atomic_add(&totals[i], counts[i]);
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
	if (id == 0) before = count_group(zeroed), varying = (1 << DIGITS) - 1;
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
	if (before != get_num_groups(0) - 1) return;

	EACH_COUNT(i) counts[RANKED(i)] = atomic_xchg(&totals[i], 0);
	barrier(CLK_LOCAL_MEM_FENCE);
	EACH_COUNT(i) if (counts[i] == n) atomic_and(&varying, ~(1u << i / BINS));
	sum_runs(runs, counts, DIGITS);
	barrier(CLK_LOCAL_MEM_FENCE);
	EACH_COUNT(i) STARTS(state, 0)[i] = sum_below(runs, counts, RANKED(i));
	if (id < DIGITS) {
		int digit = digit_of_pass(varying, id);
		SHIFTS(state)[id] = digit != NO_DIGIT ? 8 * digit : pass_copies(varying, id, id % 2) ? COPY : SKIP;
		state[id] = 0;
	}
	if (id == 0) atomic_xchg(zeroed, 0);
}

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

#define AHEAD 32
#include "sort_scatter.h"

kernel GROUPED void scatter(PASS_PARAMETERS, ulong n, OUTPUT(state)) {
	OPEN_PASS;
	OPEN(uint, state);
	local Shared shared;
	local Places places;

	// The two trips to memory overlap.
	uint shift = SHIFTS(state)[pass];
	if (get_local_id(0) == 0) places.block = atomic_inc(&state[pass]);
	barrier(CLK_LOCAL_MEM_FENCE);
	uint block = places.block;
	ulong start = (ulong)block * TILE;
	uint len = min((ulong)TILE, n - start);
	if (shift == COPY || shift == SKIP) {
		if (shift == COPY) COPY_ELEMENTS(start, start + len)
		return;
	}
	Cursor cursor = {block, (2 * pass + 1) * TAG, STARTS(state, shift / 8), BLOCK_ROW(state, block)};
	scatter_tile(&shared, &places, &cursor, keys_out, values_out, keys_in + start, values_in + start, len, start + (AHEAD + 1) * TILE <= n, shift);
}
