// One pass of the radix sort on a CPU: each work-item has a chunk of the keys.
#include "sort.h"

#define ALONE __attribute__((reqd_work_group_size(1, 1, 1)))

// count fills a chunk's row of the table, and notes which digits vary in it.
kernel ALONE void count(OUTPUT(table), OUTPUT(varying), INPUT(keys), ulong n, ulong chunk_len, uint shift) {
	OPEN(ulong, table);
	OPEN(uint, varying);
	OPEN(const KEY, keys);
	size_t chunk = get_group_id(0);
	size_t i = chunk * chunk_len, end = min(n, (ulong)(i + chunk_len));
	KEY first = ordered(keys[0]), differences = 0;

	// Neighbours count apart, so that equal digits do not wait for each other.
	uint counts[4][BINS] = {{0}};
	for (; i + 4 <= end; i += 4) {
#pragma unroll
		for (int j = 0; j < 4; j++) {
			differences |= ordered(keys[i + j]) ^ first;
			counts[j][digit_of(keys[i + j], shift)]++;
		}
	}
	for (; i < end; i++) {
		differences |= ordered(keys[i]) ^ first;
		counts[0][digit_of(keys[i], shift)]++;
	}
	for (int d = 0; d < BINS; d++) table[chunk * BINS + d] = counts[0][d] + counts[1][d] + counts[2][d] + counts[3][d];
	varying[chunk] = nonzero_digits(differences);
}

// scan turns each count into the place of that chunk's first key with that digit.
kernel ALONE void scan(OUTPUT(table), uint chunks, uint lowest_digit) {
	OPEN(ulong, table);
	ulong sum = 0;
	for (uint d = 0; d < BINS; d++) {
		for (uint chunk = 0; chunk < chunks; chunk++) {
			global ulong *cell = table + chunk * BINS + (d ^ lowest_digit);
			ulong count = *cell;
			*cell = sum;
			sum += count;
		}
	}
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

kernel ALONE void scatter(OUTPUT(keys_out), OUTPUT(values_out), INPUT(keys), INPUT(values),
                          ulong n, uint shift, INPUT(table), ulong chunk_len) {
	OPEN(KEY, keys_out);
	OPEN(VALUE, values_out);
	OPEN(const KEY, keys);
	OPEN(const VALUE, values);
	OPEN(const ulong, table);
	size_t chunk = get_group_id(0);
	global const ulong *starts = table + chunk * BINS;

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

	for (size_t i = chunk * chunk_len, end = min(n, (ulong)(i + chunk_len)); i < end; i++) {
		KEY key = keys[i];
		uint d = digit_of(key, shift);
		size_t place = next[d]++;
		key_lines[d][place % LINE] = key;
		if (PAIRS) value_lines[d][place % LINE] = values[i];
		if (place % LINE != LINE - 1) continue;

		size_t line = place + 1 - LINE;
		if (line < starts[d] || !aligned) { // a first line is shared with another digit or chunk
			WRITE_PART(d, line, place + 1)
		} else {
			write_line(keys_out + line, key_lines[d], sizeof key_lines[d]);
			if (PAIRS) write_line(values_out + line, value_lines[d], sizeof value_lines[d]);
		}
	}
	for (int d = 0; d < BINS; d++) WRITE_PART(d, next[d] / LINE * LINE, next[d])
	END_STREAMS();
}
