// Argsort sorts by one PIECE of the keys at a time, with the indices as values.
#include "sort.h"

// extract fetches each index's piece. At shift 0 it numbers the indices first.
kernel void extract(OUTPUT(pieces), OUTPUT(indices), INPUT(keys_in), ulong n, uint shift, uint lowest_digit) {
	OPEN(PIECE, pieces);
	OPEN(VALUE, indices);
	OPEN(const KEY, keys_in);
	ulong i = (ulong)get_group_id(0) * get_local_size(0) + get_local_id(0);
	if (i >= n) return;
	if (shift == 0) indices[i] = i;
	KEY key = keys_in[indices[i]];
	pieces[i] = (ordered(key) ^ (lowest_digit ? SIGN : 0)) >> shift;
}
