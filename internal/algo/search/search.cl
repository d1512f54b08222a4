// Binary search of many values. The number of steps and the range of each probe follow from n
// alone, so keys out of order do no harm, and a work-item's searches go side by side.
#include "code.h"

// A work-item searches STEPS values at each of its turns.
KERNEL search(OUTPUT(positions), int wide, INPUT(sorted), long n, INPUT(values), long count, ulong flip, int upper, int turns) {
    OPEN(char, positions);
    OPEN(const KEY, sorted);
    OPEN(const KEY, values);
    long first = (long)get_group_id(0) * turns * (GROUP * STEPS) + get_local_id(0);
    for (int turn = 0; turn < turns && first < count; turn++, first += GROUP * STEPS) {
        // The result is the number of codes up to a limit. Below the code 0 there is none, and the limit wraps around.
        KEY limits[STEPS];
        long at[STEPS];
        EACH_STEP at[step] = 0, limits[step] = code_of(values[min(first + step * GROUP, count - 1)], flip) - !upper;
        for (long left = n; left > 0;) {
            long reach = (left + 1) / 2;
            global const KEY *probe = sorted + reach - 1;
            EACH_STEP at[step] += reach & -(long)(code_of(probe[at[step]], flip) <= limits[step]);
            left -= reach;
        }
        EACH_STEP {
            if (first + step * GROUP < count) store_index(positions, wide, first + step * GROUP, !upper && limits[step] == LAST_CODE ? 0 : at[step]);
        }
    }
}
