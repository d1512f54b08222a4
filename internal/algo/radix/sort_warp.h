// How the work-items of a GPU rank digits. A warp is NVIDIA's own, or elsewhere
// just a share of the group, whose members meet at barriers.
#pragma once
#include "fetch.h"
#include "sort.h"
#include "warp.h"

#define LANES 32
#define LOWER_LANES ((1u << LANE) - 1)

typedef struct {
	uint slots[WARPS][BINS]; // a warp's count of each digit, and then its next slot in the tile
	uint warp_sums[WARPS];
#ifndef WARP_PTX
	uint sums[GROUP];
	uint lanes[WARPS][BINS]; // a bit for each lane that holds the digit; 0 between uses
#endif
} Ranking;

#ifndef WARP_PTX

#define UNROLL

// These only steer NVIDIA's compiler.
#define fresh_digit digit_of
#define opaque(x) (x)

// open_ranking returns the warp's slots, zeroed.
static inline local uint *open_ranking(local Ranking *r) {
	for (uint d = LANE; d < BINS; d += LANES) r->slots[WARP][d] = r->lanes[WARP][d] = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	return r->slots[WARP];
}

// sum_before adds up x over the work-items before this one.
static inline uint sum_before(local Ranking *r, uint x) {
	uint id = get_local_id(0);
	r->sums[id] = x;
	barrier(CLK_LOCAL_MEM_FENCE);
	if (id < WARPS) {
		uint sum = 0;
		for (uint i = id * LANES; i < (id + 1) * LANES; i++) {
			uint term = r->sums[i];
			r->sums[i] = sum;
			sum += term;
		}
		r->warp_sums[id] = sum;
	}
	barrier(CLK_LOCAL_MEM_FENCE);
	uint sum = r->sums[id];
	for (uint w = 0; w < WARP; w++) sum += r->warp_sums[w];
	return sum;
}

// take_slot is slots[digit]++ for each lane of a warp in turn.
static inline uint take_slot(local Ranking *r, local uint *slots, uint digit) {
	local uint *lanes = &r->lanes[WARP][digit];
	atomic_xor(lanes, 1u << LANE);
	barrier(CLK_LOCAL_MEM_FENCE);
	uint peers = *lanes, slot = slots[digit] + popcount(peers & LOWER_LANES);
	barrier(CLK_LOCAL_MEM_FENCE);
	if (peers >> LANE == 1) {
		slots[digit] = slot + 1;
		atomic_xor(lanes, peers); // commutes with the next call's, which saves a barrier
	}
	return slot;
}

#else

#define UNROLL _Pragma("unroll")

static inline void sync_warp(void) { __asm__ volatile("bar.warp.sync -1;" ::: "memory"); }

// fresh_digit is digit_of, computed again each time to spare a register for each key.
static inline uint fresh_digit(KEY key, uint shift) {
#ifdef FLOAT_KEYS
	// Adding a zero that the compilers cannot see through keeps them from saving the image too.
	uint zero;
	__asm__ volatile("shr.u32 %0, %1, 8;" : "=r"(zero) : "r"(shift));
	key += zero;
#endif
	ulong bits = ordered(key);
	uint d;
	if (sizeof(KEY) == 8)
		__asm__ volatile("{ prmt.b32 %0, %1, %2, %3; and.b32 %0, %0, 255; }" : "=r"(d) : "r"((uint)bits), "r"((uint)(bits >> 32)), "r"(shift / 8));
	else
		__asm__ volatile("prmt.b32 %0, %1, 0, %2;" : "=r"(d) : "r"((uint)bits), "r"(0x4440 | shift / 8));
	return d;
}

// opaque keeps the compiler from unpacking x into several registers.
static inline uint opaque(uint x) {
	__asm__ volatile("" : "+r"(x));
	return x;
}

static inline local uint *open_ranking(local Ranking *r) {
	UNROLL for (uint d = 0; d < BINS; d += LANES) r->slots[WARP][d + LANE] = 0;
	sync_warp();
	return r->slots[WARP];
}

// Only the work-items that own digits get their sum.
static inline uint sum_before(local Ranking *r, uint x) {
	uint sum = x;
	UNROLL for (uint step = 1; step < LANES; step *= 2)
		__asm__ volatile("{ .reg .pred p; .reg .b32 t; shfl.sync.up.b32 t|p, %0, %1, 0, -1; @p add.u32 %0, %0, t; }" : "+r"(sum) : "r"(step));
	if (LANE == LANES - 1) r->warp_sums[WARP] = sum;
	barrier(CLK_LOCAL_MEM_FENCE);
	UNROLL for (uint w = 0; w < min(WARPS, BINS / LANES) - 1; w++) sum += w < WARP ? r->warp_sums[w] : 0;
	return sum - x;
}

// SAME_BIT sets t to the lanes whose digit has this lane's value of a bit. It
// inverts the ballot as -1 * t - 1, since the multiplier is idle and the logic unit is not.
#define SAME_BIT(t, bit) \
	"and.b32 " t ", %1, " #bit "; setp.ne.u32 p, " t ", 0; vote.sync.ballot.b32 " t ", p, -1; @!p mad.lo.s32 " t ", " t ", %2, %2;"
#define KEEP_SAME(a, b) SAME_BIT("t", a) SAME_BIT("u", b) "lop3.b32 %0, %0, t, u, 0x80;"

// keep_peers leaves those of lanes that have this lane's digit. Eight ballots beat match.any.
static inline uint keep_peers(uint lanes, uint digit) {
	int minus_one = -(int)get_num_groups(1); // a constant would turn back into logic
	__asm__ volatile("{ .reg .pred p; .reg .b32 t, u;" KEEP_SAME(1, 2) KEEP_SAME(4, 8) KEEP_SAME(16, 32) KEEP_SAME(64, 128) "}"
	                 : "+r"(lanes) : "r"(digit), "r"(minus_one));
	return lanes;
}

static inline uint take_slot(local Ranking *r, local uint *slots, uint digit) {
	uint slot = popcount(keep_peers(LOWER_LANES, digit)) + slots[digit];
	sync_warp();
	atomic_inc(&slots[digit]);
	sync_warp();
	return slot;
}

#endif
