// Sorts few keys in one launch, spread over the whole GPU with a work-item for each key. The groups that start first sort
// each tile's part of each segment into scratch memory, by counting the keys that go before each. The rest wait for
// them, and then find each key's place by binary searches in the segment's other tiles.
#include "sort.h"
#include "sort_segments.h"

// The searches that a work-item has in flight.
#define WAYS 8
#define EACH_WAY(j) _Pragma("unroll") for (uint j = 0; j < WAYS; j++)

// Two of the zeroed words, in different cache lines, count the groups that have started and those that have ended.
#define STARTED 0
#define ENDED 32

// After a barrier, publish shows the group's writes to the groups that await it.
static inline void publish(global uint *count) {
#ifdef WARP_PTX
	uint before;
	__asm__ volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(before) : "l"(count) : "memory");
#else
	mem_fence(CLK_GLOBAL_MEM_FENCE);
	atomic_inc(count);
#endif
}

static inline void await(global uint *count, uint groups) {
#ifdef WARP_PTX
	uint seen;
	do __asm__ volatile("ld.volatile.global.u32 %0, [%1];" : "=r"(seen) : "l"(count) : "memory");
	while (seen < groups);
	// Only once, as it empties the cache of the groups that are still at work.
	__asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(count) : "memory");
#else
	while (atomic_or(count, 0) < groups) {}
	mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}

typedef struct {
	uint begin, end;
} Range;

// segment_around holds i and ends within the keys, even if the offsets are bad. A key outside the segments is alone.
static inline Range segment_around(Segments all, uint i) {
	uint cols = all.cols, low = 0, high = all.offsets.segments + 1;
	if (cols) return (Range){i / cols * cols, i / cols * cols + cols};
	Range found = {0, 0};
	while (low < high) {
		uint middle = (low + high) / 2, offset = clamped_offset(all.offsets, middle);
		if (offset <= i) low = middle + 1, found.begin = offset;
		else high = middle, found.end = offset;
	}
	return low == 0 || found.end == 0 ? (Range){i, i + 1} : found;
}

static inline uint place_in_tile(local const KEY *images, uint begin, uint i, uint end) {
	KEY image = images[i];
	uint place = begin;
	_Pragma("unroll 8") for (uint other = begin; other < i; other++) place += images[other] <= image;
	_Pragma("unroll 8") for (uint other = i + 1; other < end; other++) place += images[other] < image;
	return place;
}

// place_in_segment takes images whose tiles are sorted. Among equal keys, those of earlier tiles go first.
static inline uint place_in_segment(global const KEY *images, Range segment, uint i, uint tile) {
	KEY image = images[i];
	uint own = i & -tile, place = segment.begin + i - max(own, segment.begin);
	if (segment.begin >= own && segment.end <= own + tile) return place;
	for (uint first = segment.begin & -tile; first < segment.end; first += WAYS * tile) {
		uint passed[WAYS], end[WAYS];
		KEY most[WAYS];
		EACH_WAY(j) {
			uint start = first + j * tile;
			bool skipped = start == own || start >= segment.end || (start > own && image == 0);
			passed[j] = skipped ? i + 1 : max(start, segment.begin);
			end[j] = skipped ? i + 1 : min(start + tile, segment.end);
			most[j] = image - (start > own);
			place -= passed[j];
		}
		for (uint step = tile; step > 0; step /= 2) {
			KEY probed[WAYS];
			EACH_WAY(j) probed[j] = images[min(passed[j] + step, end[j]) - 1];
			EACH_WAY(j) passed[j] = probed[j] <= most[j] ? min(passed[j] + step, end[j]) : passed[j];
		}
		EACH_WAY(j) place += passed[j];
	}
	return place;
}

// There are two groups for every GROUP keys. short_len is the tile, a power of two from GROUP to GROUP * ITEMS.
// scratch has columns of room elements: the images, then the keys if they are floats, then the values.
// If numbering, the segments are rows, the keys stay, and the values become their columns in sorted order.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void merge(OUTPUT(keys), OUTPUT(values), int value_size, int numbering,
		int floats, ulong flip, OUTPUT(scratch), long room, OUTPUT(zeroed), SEGMENT_PARAMETERS) {
	OPEN(KEY, keys);
	OPEN(uchar, values);
	OPEN(KEY, scratch);
	OPEN(uint, zeroed);
	OPEN_SEGMENTS;
	global KEY *spare_keys = scratch + room, *spare_values = spare_keys + (floats ? room : 0);
	local KEY images[GROUP * ITEMS];
	local uint ticket;

	// Work goes by the order of starting, so a group waits only for groups that are running.
	uint id = get_local_id(0), groups = get_num_groups(0) / 2, tile = short_len, last = n - 1;
	if (id == 0) ticket = atomic_inc(&zeroed[STARTED]);
	barrier(CLK_LOCAL_MEM_FENCE);
	bool early = ticket < groups;
	uint i = (early ? ticket : ticket - groups) * GROUP + id, base = i & -tile;

	KEY key = 0, loaded[ITEMS];
	ulong value = 0;
	_Pragma("unroll") for (uint j = 0; j < ITEMS; j++) loaded[j] = early && j * GROUP < tile ? keys[min(base + j * GROUP + id, last)] : 0;
	if (early && i <= last) {
		key = keys[i];
		if (value_size && !numbering) value = load_sized(values, value_size, i);
	}
	Range segment = segment_around(segments, min(i, last));
	_Pragma("unroll") for (uint j = 0; j < ITEMS; j++) images[j * GROUP + id] = image_of(loaded[j], floats, flip);
	if (early && !cols) check_offsets_from(offsets, i, groups * GROUP);
	barrier(CLK_LOCAL_MEM_FENCE);

	if (early && i <= last) {
		uint place = base + place_in_tile(images, max(segment.begin, base) - base, i - base, min(segment.end - base, tile));
		scratch[place] = images[i - base];
		if (floats) spare_keys[place] = key;
		if (value_size) store_sized(spare_values, value_size, place, numbering ? i - segment.begin : value);
	}
	barrier(CLK_GLOBAL_MEM_FENCE);
	if (id == 0) {
		if (early) publish(&zeroed[ENDED]);
		else await(&zeroed[ENDED], groups);
	}
	barrier(CLK_GLOBAL_MEM_FENCE);
	if (early) return;

	if (i <= last && (numbering || segment.end - segment.begin > 1) && !refused(offsets)) {
		key = floats ? spare_keys[i] : scratch[i] ^ (KEY)flip;
		if (value_size) value = load_sized(spare_values, value_size, i);
		uint place = place_in_segment(scratch, segment, i, tile);
		if (!numbering) keys[place] = key;
		if (value_size) store_sized(values, value_size, place, value);
	}
	if (id == 0 && atomic_inc(&zeroed[ENDED]) == 2 * groups - 1) {
		atomic_xchg(&zeroed[STARTED], 0);
		atomic_xchg(&zeroed[ENDED], 0);
	}
}
