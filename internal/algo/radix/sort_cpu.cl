// The sort on a CPU. A work-item has a cell of the long segments in a pass, or sorts short ones by itself.
#define GROUP 1
// The hint keeps Intel's compiler from making a second kernel for many work-items at once.
#define ALONE __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(uint4)))
#include "sort_cells.h"
#include "sort_serial.h"

static uint all_varying(global const uint *varying) {
	uint all = 0;
	for (uint cell = 0; cell < get_num_groups(0); cell++) all |= varying[cell];
	return all;
}

#ifdef FLOAT_KEYS
// sample fills a map that keeps the order of the keys, and puts about as many in each bin.
kernel ALONE void sample(OUTPUT(map), INPUT(keys), long n) {
	OPEN(uchar, map);
	OPEN(const KEY, keys);
	enum { SAMPLES = 8192, PREFIXES = 1 << 16, RUN = 64 };
	ushort seen[PREFIXES] = {0}, seen_in_run[PREFIXES / RUN] = {0};
	for (uint i = 0; i < SAMPLES; i++) {
		long stride = n / SAMPLES, prefix = PREFIX(keys[i * stride + mul_hi(i * 0x9e3779b9u, (uint)stride)]);
		seen[prefix]++, seen_in_run[prefix / RUN]++;
	}
	for (uint first = 0, before = 0; first < PREFIXES; first += RUN) {
#define BIN_AFTER(samples) min((samples) / (SAMPLES / BINS), BINS - 1u)
		if (seen_in_run[first / RUN] == 0) for (uint i = 0; i < RUN; i++) map[first + i] = BIN_AFTER(before);
		else for (uint i = first; i < first + RUN; before += seen[i++]) map[i] = BIN_AFTER(before);
	}
}
#define OPEN_MAP OPEN(const uchar, map); if (pass != HIGHEST_PASS) map = 0
#else
#define OPEN_MAP global const uchar *map = 0
#endif

kernel ALONE void count(COUNT_PARAMETERS, INPUT(map)) {
	OPEN_MAP;
	OPEN_CELLS;
	OPEN(const KEY, keys);
	int digit = surveying ? surveyed : digit_of_pass(all_varying(varying), pass);
	if (digit == NO_DIGIT || (!surveying && digit == surveyed)) return;
	uint varies = 0;
	EACH_PIECE(p) {
		if (surveying && !map) varies |= differing_digits(keys + p.begin, p.end - p.begin, keys[p.first]);
		if (is_whole(p)) continue;
		uint counts[BINS];
		count_digit(counts, keys + p.begin, p.end - p.begin, 8 * digit, map);
		for (int d = 0; d < BINS; d++) table[row_of(p, cell_len, get_group_id(0)) + d] = counts[d];
	}
	if (surveying) varying[get_group_id(0)] = varies;
}

// Elements gather in a line for each digit, and leave it as whole cache lines.
// Written one by one, 256 streams would evict each other.
#define LINE (sizeof(KEY) + PAIRS * sizeof(VALUE) <= 8 ? 64 : 32)

// Stores that bypass the cache save reading the lines that they replace.
#if defined(__x86_64__) && HAS_BUILTIN(__builtin_nontemporal_store) && HAS_BUILTIN(__builtin_ia32_sfence)
#define STREAM(value, to) __builtin_nontemporal_store(value, to)
#define END_STREAMS() __builtin_ia32_sfence()
#else
#define STREAM(value, to) (*(to) = (value))
#define END_STREAMS()
#endif

static inline void write_line(global void *to, const void *line, uint bytes) {
	for (uint i = 0; i < bytes / 16; i++) STREAM(((const uint4 *)line)[i], (global uint4 *)to + i);
}

static void scatter_piece(global KEY *keys_out, global VALUE *values_out, global const KEY *keys, global const VALUE *values,
                          size_t begin, size_t end, const ulong *starts, uint shift, global const uchar *map) {
	KEY key_lines[BINS][LINE] __attribute__((aligned(64)));
	VALUE value_lines[PAIRS ? BINS : 1][LINE] __attribute__((aligned(64)));
	bool aligned = ((size_t)keys_out | (size_t)values_out) % 16 == 0; // a slice may not be
	size_t next[BINS];
	for (int d = 0; d < BINS; d++) next[d] = starts[d];

#define WRITE_PART(d, from, to) \
	for (size_t p = max((ulong)(from), starts[d]); p < (to); p++) { \
		keys_out[p] = key_lines[d][p % LINE]; \
		if (PAIRS) values_out[p] = value_lines[d][p % LINE]; \
	}

	for (size_t i = begin; i < end; i++) {
		KEY key = keys[i];
		uint d = BIN(key, shift, map);
		size_t place = next[d]++;
		key_lines[d][place % LINE] = key;
		if (PAIRS) value_lines[d][place % LINE] = values[i];
		if (place % LINE != LINE - 1) continue;

		size_t line = place + 1 - LINE;
		if (line < starts[d] || !aligned) { // a first line is shared with another digit or cell
			WRITE_PART(d, line, place + 1)
		} else {
			write_line(keys_out + line, key_lines[d], sizeof key_lines[d]);
			if (PAIRS) write_line(values_out + line, value_lines[d], sizeof value_lines[d]);
		}
	}
	for (int d = 0; d < BINS; d++) WRITE_PART(d, next[d] / LINE * LINE, next[d])
}

// The HIGHEST_PASS has one segment, and leaves in buckets the offsets of the segments that it makes of that.
kernel ALONE void scatter(PASS_PARAMETERS, CELL_PARAMETERS, ulong flip, INPUT(map), OUTPUT(buckets)) {
	OPEN_MAP;
	OPEN_PASS;
	OPEN_CELLS;
	OPEN(ulong, buckets);
	uint all = all_varying(varying), cell = get_group_id(0);
	int digit = digit_of_pass(all, pass);
	if (digit == NO_DIGIT) {
		if (pass_copies(all, pass, homeward)) EACH_PIECE(p) COPY_ELEMENTS(p.begin, p.end)
		return;
	}
	bool splitting = pass == HIGHEST_PASS && cell == 0;
	if (splitting) buckets[0] = 0;
	EACH_PIECE(p) {
		ulong starts[BINS], place = p.first;
		uint own[BINS];
		if (is_whole(p)) count_digit(own, keys_in + p.begin, p.end - p.begin, 8 * digit, map);
		for (uint rank = 0; rank < BINS; rank++) {
			uint d = rank ^ (uchar)(flip >> 8 * digit);
			for (uint other = p.first / cell_len; other * cell_len < p.last; other++) {
				if (other == cell) starts[d] = place;
				place += is_whole(p) ? own[d] : table[row_of(p, cell_len, other) + d];
			}
			if (splitting) buckets[rank + 1] = place;
		}
		scatter_piece(keys_out, values_out, keys_in, values_in, p.begin, p.end, starts, 8 * digit, map);
	}
	END_STREAMS();
}

// The segments start in the spare memory if homeward is set.
kernel ALONE void sort_short(OUTPUT(keys), OUTPUT(values), OUTPUT(spare_keys), OUTPUT(spare_values), int homeward, ulong flip, SHARE_PARAMETERS) {
	OPEN(KEY, keys);
	OPEN(VALUE, values);
	OPEN(KEY, spare_keys);
	OPEN(VALUE, spare_values);
	OPEN_SHARE(s, last);
	for (; s < last; s++) {
		long begin = bound(segments, s), len = bound(segments, s + 1) - begin;
		Run home = {keys + begin, values + PAIRS * begin}, spare = {spare_keys + begin, spare_values + PAIRS * begin};
		if (len <= segments.short_len) sort_run(home, spare, homeward, len, flip);
	}
}
