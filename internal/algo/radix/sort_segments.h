// What is sorted: segments at offsets, or rows of one length, of which a plain sort has one.
// A short segment is sorted by one group, and a long one by passes that all groups share.
#pragma once
#include "offsets.h"

typedef struct {
	Offsets offsets;
	long n, cols; // cols is 0 unless the segments are rows
	long short_len;
} Segments;

#define SEGMENT_PARAMETERS OFFSETS(offsets), long n, long cols, long short_len
#define OPEN_SEGMENTS                                  \
	OPEN_OFFSETS(offsets);                             \
	offsets.length = n;                                \
	Segments segments = {offsets, n, cols, short_len}

// Where segment s starts, and the one before it ends.
static inline long bound(Segments all, long s) { return all.cols ? s * all.cols : raw_offset(all.offsets, s); }

// Nothing moves if a check has found a bad offset, since segments might then overlap.
static inline bool refused(Offsets o) { return o.check.id != 0 && *(volatile global ulong *)o.check.record != ULONG_MAX; }

// A group's share of the short segments is span rows, or else what sort_plan.cl has left in firsts.
// A lone group needs no plan, and checks the offsets itself.
#define SHARE_PARAMETERS SEGMENT_PARAMETERS, INPUT(firsts), long span, int planned
#define OPEN_SHARE(first, last)                                                               \
	OPEN_SEGMENTS;                                                                            \
	OPEN(const long, firsts);                                                                 \
	long first = get_group_id(0) * span, last = min(first + span, offsets.segments);          \
	if (planned) first = firsts[get_group_id(0)], last = firsts[get_group_id(0) + 1];         \
	else if (!cols) check_offsets(offsets);                                                   \
	SHARE_BARRIER;                                                                            \
	if (refused(offsets)) return

#if GROUP > 1
#define SHARE_BARRIER barrier(CLK_GLOBAL_MEM_FENCE)
#else
#define SHARE_BARRIER
#endif

// The work-items that check are numbered from 0 to count - 1.
static inline void check_offsets_from(Offsets o, long item, long count) {
	long begin, end;
	if (o.segments == 0 && item == 0 && (ulong)raw_offset(o, 0) > o.length) report(o.check, 0, raw_offset(o, 0));
	for (long s = item; s < o.segments; s += count) segment_bounds(o, s, &begin, &end);
}

static inline void check_offsets(Offsets o) { check_offsets_from(o, get_global_id(0), get_global_size(0)); }
