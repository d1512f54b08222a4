// Passes on a GPU that count before they scatter. No group waits for another.
#include "sort_cells.h"
#include "sort_tile.h"

// any_bits returns the bits that any work-item has.
static inline uint any_bits(local uint *word, uint bits) {
	if (get_local_id(0) == 0) *word = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	if (bits) atomic_or(word, bits);
	barrier(CLK_LOCAL_MEM_FENCE);
	return *word;
}

// Gathering the bits first and then calling any_bits crashes Mesa 25's compiler.
static inline uint all_varying(local uint *word, global const uint *varying) {
	if (get_local_id(0) == 0) *word = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	for (uint cell = get_local_id(0); cell < get_num_groups(0); cell += GROUP) atomic_or(word, varying[cell]);
	barrier(CLK_LOCAL_MEM_FENCE);
	return *word;
}

// count_piece returns the bits in which this work-item's keys differ from their segment's first.
static inline KEY count_piece(local uint *counts, global const KEY *keys, Piece p, int digit) {
	EACH_OWNED(k, d) counts[d] = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	KEY differences = tally(counts, 1, 8 * digit, keys + p.begin, p.end - p.begin, ordered(keys[p.first]));
	barrier(CLK_LOCAL_MEM_FENCE);
	return differences;
}

kernel GROUPED void count(COUNT_PARAMETERS) {
	OPEN_CELLS;
	OPEN(const KEY, keys);
	local uint counts[BINS], word;
	int digit = surveying ? surveyed : digit_of_pass(all_varying(&word, varying), pass);
	if (digit == NO_DIGIT || (!surveying && digit == surveyed)) return;
	KEY differences = 0;
	EACH_PIECE(p) {
		if (!surveying && is_whole(p)) continue;
		differences |= count_piece(counts, keys, p, digit);
		if (!is_whole(p)) EACH_OWNED(k, d) table[row_of(p, cell_len, get_group_id(0)) + d] = counts[d];
	}
	if (!surveying) return;
	uint varies = any_bits(&word, nonzero_digits(differences));
	if (get_local_id(0) == 0) varying[get_group_id(0)] = varies;
}

typedef ulong Move;
typedef struct { Move moves[BINS]; } Places;
typedef struct { ulong next[OWNED]; } Cursor;

static inline void note_digit(Cursor *c, local Places *places, uint k, uint d, uint first_slot, uint count) {
	places->moves[d] = c->next[k] - first_slot;
	c->next[k] += count;
}

static inline void finish_moves(Cursor *c, local Places *places) {}

#define AHEAD 1
#include "sort_scatter.h"

DEFINE_SUMS(ulong)

kernel GROUPED void scatter(PASS_PARAMETERS, CELL_PARAMETERS, ulong flip) {
	OPEN_PASS;
	OPEN_CELLS;
	local Shared shared;
	local Places places;
	local ulong runs[BINS / RUN];
	local uint word;
	// Between tiles, their memory serves for the counts.
	local uint *own = shared.ranking.slots[0];
	local ulong *totals = places.moves;

	uint all = all_varying(&word, varying), cell = get_group_id(0);
	int digit = digit_of_pass(all, pass);
	if (digit == NO_DIGIT) {
		if (pass_copies(all, pass, homeward)) EACH_PIECE(p) COPY_ELEMENTS(p.begin, p.end)
		return;
	}
	uint digit_flip = (uchar)(flip >> 8 * digit);
	EACH_PIECE(p) {
		if (is_whole(p)) count_piece(own, keys_in, p, digit);
		Cursor cursor;
		uint first_cell = p.first / cell_len, last_cell = (p.last - 1) / cell_len;
		EACH_OWNED(k, d) {
			ulong total = is_whole(p) ? own[d] : table[row_of(p, cell_len, first_cell) + d], before = cell > first_cell ? total : 0;
			_Pragma("unroll 8") for (uint other = first_cell + 1; other <= last_cell; other++) {
				total += table[2 * other * BINS + d];
				if (other < cell) before = total;
			}
			totals[d ^ digit_flip] = total;
			cursor.next[k] = p.first + before;
		}
		barrier(CLK_LOCAL_MEM_FENCE);
		sum_runs(runs, totals, 1);
		barrier(CLK_LOCAL_MEM_FENCE);
		EACH_OWNED(k, d) cursor.next[k] += sum_below(runs, totals, d ^ digit_flip);

		for (long start = p.begin; start < p.end; start += TILE) {
			scatter_tile(&shared, &places, &cursor, keys_out, values_out, keys_in + start, values_in + start,
			             min((long)TILE, p.end - start), start + (AHEAD + 1) * TILE <= p.end, 8 * digit);
			barrier(CLK_LOCAL_MEM_FENCE);
		}
	}
}
