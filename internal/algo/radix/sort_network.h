// A bitonic network, with which a CPU sorts a short run of keys without values in its vector registers.
// It is not stable, which shows only in floats that are equal but differ in their bits.
#pragma once
#include "sort.h"

// Floats take more passes than integers, so the network wins for longer.
#ifdef FLOAT_KEYS
#define NETWORK_KEYS (DIGITS > 2 ? 4096 : 256)
#else
#define NETWORK_KEYS (DIGITS > 2 ? 1024 : 256)
#endif

typedef JOIN(KEY, 16) Keys;
#define LANE_NUMBERS ((Keys)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) < (b) ? (b) : (a))
#define REVERSED(v) (v).sfedcba9876543210

// Each lane meets its partner, and keeps the greater key if its number has the bit.
#define MEET(v, partners, bit) v = (LANE_NUMBERS & (KEY)bit) != (KEY)0 ? GREATER(v, v.partners) : LESSER(v, v.partners)
#define MERGE_2(v) MEET(v, s1032547698badcfe, 1)
#define MERGE_4(v) MEET(v, s23016745ab89efcd, 2), MERGE_2(v)
#define MERGE_8(v) MEET(v, s45670123cdef89ab, 4), MERGE_4(v)
#define MERGE_16(v) MEET(v, s89abcdef01234567, 8), MERGE_8(v)

// sort_by_network takes up to NETWORK_KEYS. It returns false, and has done nothing, if there is a NaN or a -0.
static __attribute__((noinline)) bool sort_by_network(global KEY *to, global const KEY *from, uint len, KEY flip) {
	Keys all[NETWORK_KEYS / 16], awkward = 0;
	KEY tail[16] = {0};
	uint full = len / 16, count = (len + 15) / 16;
	for (uint i = 0; i < len % 16; i++) tail[i] = from[16 * full + i];
	for (uint i = 0; i < count; i++) {
		Keys v = i < full ? vload16(i, from) : vload16(0, tail);
#ifdef FLOAT_KEYS
		awkward = ((v & (KEY)~SIGN) > INFINITE) | (v == (KEY)SIGN) ? (Keys)1 : awkward;
		v = v >= (KEY)SIGN ? ~v : v | (KEY)SIGN;
#endif
		v ^= flip;
		if (i == full) v = LANE_NUMBERS < (KEY)(len % 16) ? v : (Keys)(KEY)-1;
		MERGE_2(v);
		MEET(v, s32107654ba98fedc, 2), MERGE_2(v);
		MEET(v, s76543210fedcba98, 4), MERGE_4(v);
		MEET(v, sfedcba9876543210, 8), MERGE_8(v);
		all[i] = v;
	}
	if (any(awkward != (KEY)0)) return false;

	// The greater key always goes up, so vectors from count on can be left out.
	for (uint sorted = 1; sorted < count; sorted *= 2) {
		for (uint high = sorted; high < count; high = high + 1 | sorted) {
			uint low = high ^ (2 * sorted - 1);
			Keys a = all[low], b = REVERSED(all[high]);
			all[low] = LESSER(a, b), all[high] = REVERSED(GREATER(a, b));
		}
		for (uint step = sorted / 2; step > 0; step /= 2) {
			for (uint high = step; high < count; high = high + 1 | step) {
				Keys a = all[high - step], b = all[high];
				all[high - step] = LESSER(a, b), all[high] = GREATER(a, b);
			}
		}
		for (uint i = 0; i < count; i++) {
			Keys v = all[i];
			MERGE_16(v);
			all[i] = v;
		}
	}

	for (uint i = 0; i < count; i++) {
		Keys v = all[i] ^ flip;
#ifdef FLOAT_KEYS
		v = v >= (KEY)SIGN ? v ^ (KEY)SIGN : ~v;
#endif
		if (i < full) vstore16(v, i, to);
		else vstore16(v, 0, tail);
	}
	for (uint i = 0; i < len % 16; i++) to[16 * full + i] = tail[i];
	return true;
}
