// The first k of long rows in one read. A work-item keeps the first k so far in a heap,
// with the last of them on top, and compares whole vectors with that.
#include "topk.h"

// Puts e in place of the top.
static inline void replace_top(Entry *heap, int count, Entry e) {
    int i = 0;
    for (int child = 1; child < count; i = child, child = 2 * i + 1) {
        child += child + 1 < count & precedes(heap[child], heap[child + 1]);
        if (!precedes(e, heap[child])) break;
        heap[i] = heap[child];
    }
    heap[i] = e;
}

static inline void offer(Entry *heap, int count, KEY code, uint at) {
    Entry e = {code, at};
    if (precedes(e, heap[0])) replace_top(heap, count, e);
}

static inline void fill_heap(Entry *heap, int count, global const KEY *x, int n, KEY flip) {
    for (int j = 0; j <= count; j++) heap[j] = NO_ENTRY;
    int vectors = n / LANES, tile_len = clamp(vectors / 32, 1, 256);
    for (int i = n - 1; i >= vectors * LANES; i--) offer(heap, count, code_of(x[i], flip), i);
    if (vectors == 0) return;
    uint tile = 0;
    do {
        int next = next_tile(tile, (vectors - 1) / tile_len), ahead = (next - (int)tile) * tile_len * LANES;
        for (int i = tile * tile_len * LANES, end = min(i + tile_len * LANES, vectors * LANES); i < end; i += LANES) {
            FETCH(x + i + ahead);
            Lanes codes = {codes_of(VECTOR_AT(KEY, x + i), flip)};
            Entry top = heap[0];
            EACH_BIT(i < top.at ? LANES_WHERE(codes.all <= top.code) : LANES_WHERE(codes.all < top.code)) offer(heap, count, codes.at[k], i + k);
        }
        tile = next;
    } while (tile);
}

// A work-item takes its part of so many rows.
KERNEL stream(STREAM_PARAMETERS, int turns) {
    OPEN(KEY, found_keys);
    OPEN(long, found_origins);
    OPEN(const KEY, src);
    OPEN(const long, origins);
    Entry heap[MAX_K + 1]; // replace_top looks at one more
    for (long row = ROW * turns; row < min((ROW + 1) * turns, rows); row++) {
        long start = (long)PART * part_len, first = row * row_step + start;
        fill_heap(heap, k, src + first, length_of_part(cols, part_len), flip);
        Results to = ROW_PARTS == 1 ? RESULTS_OF(row) : FOUND_AT((row * ROW_PARTS + PART) * k);
        for (int j = k - 1; j >= 0; j--) {
            uint at = heap[0].at;
            put(to, j, src[first + at], has_origins ? origins[first + at] : start + at);
            replace_top(heap, j, heap[j]);
        }
    }
}
