// Argsort sorts by one PIECE of the keys at a time, with the indices as values.
#include "sort.h"

// extract fetches each index's piece. At shift 0 it numbers the indices first.
kernel void extract(global uchar *piece_bytes, global uchar *index_bytes, global const uchar *key_bytes, ulong n, uint shift, uint lowest_digit) {
	ulong i = (ulong)get_group_id(0) * get_local_size(0) + get_local_id(0);
	if (i >= n) return;
	global VALUE *indices = (global VALUE *)index_bytes;
	if (shift == 0) indices[i] = i;
	KEY key = ((global const KEY *)key_bytes)[indices[i]];
	((global PIECE *)piece_bytes)[i] = (ordered(key) ^ (lowest_digit ? SIGN : 0)) >> shift;
}
