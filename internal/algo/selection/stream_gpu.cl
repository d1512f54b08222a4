// The first k of long rows in one read. A group lists the elements of its part that beat a threshold,
// which few do. When the list is full it is sorted and cut to k, and the last of those is the new threshold.
#include "last.h"
#include "topk.h"

#define ROOM (4 * MAX_K)

typedef struct {
    Entry list[ROOM];
    uint taken; // places in the list
    uint flag;
} Shared;

// A bitonic sort whose exchanges all go one way, so that the count need not be a power of two.
// There is a barrier after each step.
static void sort_list(local Entry *list, uint count) {
    for (uint run = 1; run < count; run *= 2) {
        for (uint distance = run; distance > 0; distance /= 2) {
            for (uint pair = get_local_id(0);; pair += GROUP) {
                uint low = 2 * pair - (pair & distance - 1), high = low ^ (distance == run ? 2 * run - 1 : distance);
                if (low >= count) break;
                if (high >= count) continue;
                Entry a = list[low], b = list[high];
                if (precedes(b, a)) list[low] = b, list[high] = a;
            }
            SYNC();
        }
    }
}

// Where an item lies, from the work-item's first.
#define OFFSET(item) ((item) / LANES * (GROUP * LANES) + (item) % LANES)

// These two do without an Entry for each item, which would double the registers.
static inline uint items_before(Entry threshold, const KEY codes[ITEMS], int first) {
    int ties_end = (int)threshold.at - first;
    uint items = 0;
    EACH_ITEM items |= (uint)(codes[item] < threshold.code | codes[item] == threshold.code & OFFSET(item) < ties_end) << item;
    return items;
}

static inline uint best_item(uint items, const KEY codes[ITEMS], KEY *code) {
    uint best = 31 - clz(items & -items);
    *code = LAST_CODE;
    EACH_ITEM if (items >> item & 1 && codes[item] < *code) best = item, *code = codes[item];
    return best;
}

// Leaves the first k of the n at the start of the list, in order.
static inline void pick(local Shared *shared, global const KEY *x, int n, uint k, KEY flip) {
    // A short list is sorted sooner, and keeps the threshold fresh. Each work-item may add one to a full list.
    uint full = min(max(4 * k, MAX_K / 2u), (uint)(ROOM - GROUP)), count = 0, tile = 0;
    int origin = tile_origin(x);
    Entry threshold = NO_ENTRY;
    if (get_local_id(0) == 0) shared->taken = 0;
    SYNC();
    do {
        int first = origin + tile * TILE + get_local_id(0) * LANES;
        KEY codes[ITEMS], least = LAST_CODE;
        uint items = load_items(codes, x, n, first, GROUP * LANES);
        EACH_ITEM least = min(least, codes[item] = code_of(codes[item], flip));
        if (precedes((Entry){least, max(first, 0)}, threshold)) items &= items_before(threshold, codes, first);
        else items = 0;

        uint place, taken;
        for (;;) {
            place = items ? atomic_add(&shared->taken, popcount(items)) : 0;
            SYNC();
            taken = shared->taken;
            SYNC();
            if (taken <= full) break;

            // Each work-item adds only its best. That gives a threshold which rules out most of the others.
            if (get_local_id(0) == 0) shared->taken = count;
            SYNC();
            if (items) {
                KEY code;
                uint item = best_item(items, codes, &code);
                shared->list[atomic_inc(&shared->taken)] = (Entry){code, first + OFFSET(item)};
                items ^= 1u << item;
            }
            SYNC();
            count = shared->taken;
            SYNC();
            sort_list(shared->list, count);
            if (count >= k) count = k, threshold = shared->list[k - 1];
            if (get_local_id(0) == 0) shared->taken = count;
            SYNC();
            items &= items_before(threshold, codes, first);
        }
        if (items) EACH_ITEM if (items >> item & 1) shared->list[place++] = (Entry){codes[item], first + OFFSET(item)};
        count = taken;
    } while ((tile = next_tile(tile, (n - origin - 1) / TILE)));
    SYNC();
    sort_list(shared->list, count);
}

// With merge, which needs WARP_PTX, the last group of each row goes on to what all of them found.
KERNEL stream(STREAM_PARAMETERS, OUTPUT(zeroed), int merge) {
    OPEN(KEY, found_keys);
    OPEN(long, found_origins);
    OPEN(const KEY, src);
    OPEN(const long, origins);
    OPEN(uint, zeroed);
    local Shared shared;
    if (ROW >= rows) return;
    long start = (long)PART * part_len;
    int n = length_of_part(cols, part_len);
    src += ROW * row_step + start, origins += ROW * row_step + start;
    for (bool whole = ROW_PARTS == 1;; whole = true) {
        pick(&shared, src, n, k, flip);
        long found = ROW * ROW_PARTS * k;
        Results to = whole ? RESULTS_OF(ROW) : FOUND_AT(found + PART * k);
        for (int j = get_local_id(0); j < k; j += GROUP) {
            uint at = shared.list[j].at;
            put(to, j, src[at], has_origins ? origins[at] : start + at);
        }
        if (whole || !merge) return;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (!is_last_group(&shared.flag, zeroed + ROW)) return;
        src = found_keys + found, origins = found_origins + found, has_origins = true, n = ROW_PARTS * k;
    }
}
