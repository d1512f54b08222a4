// Checks the offsets of segments, and divides the work among groups.
#include "sort_segments.h"

// first_reaching returns the first s whose offset, with weight for each segment before it, is at least target.
static long first_reaching(Offsets o, long weight, long target) {
	long low = 0, high = o.segments;
	while (low < high) {
		long middle = (low + high) / 2;
		if (clamped_offset(o, middle) + weight * middle < target) low = middle + 1;
		else high = middle;
	}
	return low;
}

// firsts gets the first segment of each share, which has about span elements and segments together.
// For every multiple of short_len, marks gets the bounds of the long segment that holds it, or zeros.
kernel void plan(SEGMENT_PARAMETERS, OUTPUT(firsts), long shares, long span, OUTPUT(marks), long mark_count) {
	OPEN_SEGMENTS;
	OPEN(long, firsts);
	OPEN(long, marks);
	check_offsets(offsets);
	for (long i = get_global_id(0); i <= shares + mark_count; i += get_global_size(0)) {
		long k = i - shares - 1, place = k * short_len;
		long s = k < 0 ? first_reaching(offsets, 1, i * span) : first_reaching(offsets, 0, place + 1);
		if (k < 0) {
			firsts[i] = s;
			continue;
		}
		long begin = clamped_offset(offsets, max(s - 1, 0L)), end = clamped_offset(offsets, s);
		bool holds = end - begin > short_len && place < end;
		marks[2 * k] = holds ? begin : 0;
		marks[2 * k + 1] = holds ? end : 0;
	}
}
