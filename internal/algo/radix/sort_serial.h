// How one work-item of a CPU sorts a run that fits in its cache.
#pragma once
#include "sort_network.h"

typedef struct {
	global KEY *keys;
	global VALUE *values;
} Run;

#define IMAGE(key) ((KEY)(ordered(key) ^ flip))

// Inlining these would only slow the compiler down.
#define APART __attribute__((noinline))

static APART uint differing_digits(global const KEY *keys, size_t len, KEY from) {
	KEY differences = 0;
	for (size_t i = 0; i < len; i++) differences |= ordered(keys[i]) ^ ordered(from);
	return nonzero_digits(differences);
}

// A float's highest byte tells little, so floats are split by a map from their highest 16 bits; see sample.
#ifdef FLOAT_KEYS
#define PREFIX(key) (ordered(key) >> 8 * (DIGITS - 2))
#define BIN(key, shift, map) ((map) ? (map)[PREFIX(key)] : digit_of(key, shift))
#else
#define BIN(key, shift, map) digit_of(key, shift)
#endif

static APART void count_digit(uint *total, global const KEY *keys, size_t len, uint shift, global const uchar *map) {
	// Neighbours count apart, so that equal digits do not wait for each other.
	uint counts[4][BINS] = {{0}};
	size_t i = 0;
	for (; i + 4 <= len; i += 4) {
#pragma unroll
		for (int j = 0; j < 4; j++) counts[j][BIN(keys[i + j], shift, map)]++;
	}
	for (; i < len; i++) counts[0][BIN(keys[i], shift, map)]++;
	for (int d = 0; d < BINS; d++) total[d] = counts[0][d] + counts[1][d] + counts[2][d] + counts[3][d];
}

// sort_by_comparing counts the keys that go before each key, for 16 keys at a time. It takes up to FEW.
static APART void sort_by_comparing(Run to, Run from, uint len, KEY flip) {
	KEY keys[FEW], images[FEW + 16], places[16];
	VALUE values[PAIRS ? FEW : 1];
	for (uint i = 0; i < len; i++) {
		images[i] = IMAGE(keys[i] = from.keys[i]);
		if (PAIRS) values[i] = from.values[i];
	}
	vstore16((Keys)0, 0, images + len);
	KEY one = get_num_groups(1); // with a constant, the sum becomes an instruction that Oclgrind gets wrong
	for (uint first = 0; first < len; first += 16) {
		Keys own = vload16(0, images + first), place = 0;
		uint end = min(first + 16, len);
#define COUNT_IF(test) place += JOIN(as_, JOIN(KEY, 16))(test) & one
		for (uint i = 0; i < first; i++) COUNT_IF(images[i] <= own);
		for (uint i = first; i < end; i++) COUNT_IF((images[i] < own) | ((images[i] == own) & ((KEY)(i - first) < LANE_NUMBERS)));
		for (uint i = end; i < len; i++) COUNT_IF(images[i] < own);
		vstore16(place, 0, places);
		for (uint i = first; i < end; i++) {
			to.keys[places[i - first]] = keys[i];
			if (PAIRS) to.values[places[i - first]] = values[i];
		}
	}
}

// sort_by_digits sorts by the given digits, and returns the lowest that it took. If it may stop early,
// it takes only as many of the highest as leave few ties. The keys end up at home.
static APART uint sort_by_digits(Run home, Run spare, bool in_spare, uint len, KEY flip, uint digits, bool may_stop) {
	Run from = in_spare ? spare : home, to = in_spare ? home : spare;
	uint next[DIGITS][BINS], lowest = DIGITS;
	float ties = len; // for each key, if the digits are independent
	while (lowest > 0 && (ties > 0.125f || !may_stop || popcount(digits & ((1 << lowest) - 1)) < 2)) {
		if (!(digits >> --lowest & 1)) continue;
		uint *counts = next[lowest], place = 0;
		ulong squares = 0;
		count_digit(counts, from.keys, len, 8 * lowest, 0);
		for (uint rank = 0; rank < BINS; rank++) {
			uint d = rank ^ (uchar)(flip >> 8 * lowest), count = counts[d];
			counts[d] = place;
			place += count, squares += (ulong)count * count;
		}
		ties *= (float)squares / len / len;
	}
	for (uint digit = lowest; digit < DIGITS; digit++) {
		if (!(digits >> digit & 1)) continue;
		uint *places = next[digit];
#pragma unroll 4
		for (size_t i = 0; i < len; i++) {
			KEY key = from.keys[i];
			uint place = places[digit_of(key, 8 * digit)]++;
			to.keys[place] = key;
			if (PAIRS) to.values[place] = from.values[i];
		}
		Run written = to;
		to = from, from = written, in_spare = !in_spare;
	}
	if (in_spare) {
		for (size_t i = 0; i < len; i++) home.keys[i] = spare.keys[i];
		for (size_t i = 0; i < PAIRS * len; i++) home.values[i] = spare.values[i];
	}
	return lowest;
}

static inline Run run_from(Run r, size_t i) { return (Run){r.keys + i, r.values + PAIRS * i}; }

// sort_run leaves the sorted keys at home. Up to FEW keys that start there need no spare memory.
static void sort_run(Run home, Run spare, bool in_spare, uint len, KEY flip) {
	Run from = in_spare ? spare : home;
	if (!PAIRS && len > 8 && len <= NETWORK_KEYS && sort_by_network(home.keys, from.keys, len, flip)) return;
	if (len <= FEW) {
		sort_by_comparing(home, from, len, flip);
		return;
	}
	uint digits = differing_digits(from.keys, len, from.keys[0]);
	uint lowest = sort_by_digits(home, spare, in_spare, len, flip, digits, true);
	if (!(digits &= (1 << lowest) - 1)) return;

#define TIED(i) ((ordered(home.keys[i]) ^ ordered(home.keys[(i) - 1])) >> 8 * lowest == 0)
	for (uint end = 1; end < len; end++) {
		if (!TIED(end)) continue;
		uint begin = end - 1;
		while (end < len && TIED(end)) end++;
		Run ties = run_from(home, begin);
		if (end - begin <= FEW) sort_by_comparing(ties, ties, end - begin, flip);
		else sort_by_digits(ties, run_from(spare, begin), false, end - begin, flip, digits, false);
	}
}
