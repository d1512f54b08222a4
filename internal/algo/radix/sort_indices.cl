// What Argsort does before and after it sorts pairs. A work-item has STEPS elements.
#include "sort.h"

#define EACH_STEP(j, i) \
	_Pragma("unroll") for (long j = 0, i = get_group_id(0) * get_local_size(0) * STEPS + get_local_id(0); j < STEPS; j++, i += get_local_size(0))

// number gives each key its column as an index, and its image or the lower part of that.
kernel void number(OUTPUT(images), int image_size, OUTPUT(indices), int index_size, INPUT(keys), long n, long cols, int floats, ulong flip) {
	OPEN(uchar, images);
	OPEN(uchar, indices);
	OPEN(const KEY, keys);
	KEY held[STEPS];
	EACH_STEP(j, i) held[j] = i < n ? keys[i] : 0;
	EACH_STEP(j, i) if (i < n) {
		store_sized(images, image_size, i, image_of(held[j], floats, flip));
		store_sized(indices, index_size, i, cols == n ? i : n >> 32 ? i % cols : (uint)i % (uint)cols);
	}
}

// fetch_upper gives each index the upper half of its key's image.
kernel void fetch_upper(OUTPUT(halves), INPUT(indices), int index_size, INPUT(keys), long n, int floats, ulong flip) {
	OPEN(uchar, halves);
	OPEN(const uchar, indices);
	OPEN(const KEY, keys);
	KEY held[STEPS];
	EACH_STEP(j, i) held[j] = keys[load_sized(indices, index_size, min(i, n - 1))];
	EACH_STEP(j, i) if (i < n) store_sized(halves, DIGITS / 2, i, image_of(held[j], floats, flip) >> 4 * DIGITS);
}

kernel void widen(OUTPUT(wide), INPUT(narrow), long n) {
	OPEN(ulong, wide);
	OPEN(const uint, narrow);
	uint held[STEPS];
	EACH_STEP(j, i) held[j] = narrow[min(i, n - 1)];
	EACH_STEP(j, i) if (i < n) wide[i] = held[j];
}
