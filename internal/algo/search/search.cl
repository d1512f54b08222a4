// Binary search of many values. The number of steps and the range of each probe follow from n
// alone, so keys out of order do no harm, and a work-item's searches go side by side.
#include "code.h"

// A CPU compares vectors, or its compiler would make branches that it cannot predict.
#if LANES > 1
#define VECTOR(type) JOIN(type, LANES)
#define CODES_OF codes_of
#define MASK(comparison) convert_long16(comparison)
#else
#define VECTOR(type) type
#define CODES_OF code_of
#define MASK(comparison) -(long)(comparison)
#endif

#define EACH_SEARCH _Pragma("unroll") for (int i = 0; i < STEPS * LANES; i++)
#define FOR_ALL_SEARCHES(type) union { type at[STEPS * LANES]; VECTOR(type) vectors[STEPS]; }
typedef FOR_ALL_SEARCHES(KEY) Keys;
typedef FOR_ALL_SEARCHES(long) Positions;

// A work-item searches STEPS * LANES values at each of its turns.
KERNEL search(OUTPUT(positions), int wide, INPUT(sorted), long n, INPUT(values), long count, ulong flip, int upper, int turns) {
    OPEN(char, positions);
    OPEN(const KEY, sorted);
    OPEN(const KEY, values);
    long first = (long)get_group_id(0) * turns * TILE + get_local_id(0);
    for (int turn = 0; turn < turns && first < count; turn++, first += TILE) {
        // The result is the number of codes up to a limit. Below the code 0 there is none, and the limit wraps around.
        Keys limits, keys;
        Positions found = {0};
        EACH_SEARCH keys.at[i] = values[min(first + i * GROUP, count - 1)];
        EACH_STEP limits.vectors[step] = CODES_OF(keys.vectors[step], flip) - (KEY)!upper;
        for (long left = n; left > 0;) {
            long reach = (left + 1) / 2;
            global const KEY *probe = sorted + reach - 1;
            EACH_SEARCH keys.at[i] = probe[found.at[i]];
            EACH_STEP found.vectors[step] += reach & MASK(CODES_OF(keys.vectors[step], flip) <= limits.vectors[step]);
            left -= reach;
        }
        EACH_SEARCH {
            if (first + i * GROUP < count) store_index(positions, wide, first + i * GROUP, !upper && limits.at[i] == LAST_CODE ? 0 : found.at[i]);
        }
    }
}
