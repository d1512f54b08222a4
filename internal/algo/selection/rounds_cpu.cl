// The first k of rows of up to MAX_COLS elements, in any layout. Each lane of a vector
// has a row, and each of k rounds takes the first of the elements that are left.
#include "select.h"

// A work-item takes so many turns, with a row for each lane.
KERNEL rounds(RESULTS, INPUT(src), long row_step, long col_step, long rows, int cols, ulong flip, int count, int turns) {
    OPEN(const KEY, src);
    Lanes codes[MAX_COLS], places[MAX_COLS]; // both are LAST_CODE once an element is taken
    for (long top = (long)get_group_id(0) * turns * LANES; turns > 0 && top < rows; turns--, top += LANES) {
        global const KEY *x = src + top * row_step;
        int last = min(rows - top, (long)LANES) - 1;
        for (int i = 0; i < cols; i++) {
            Lanes keys;
            EACH_LANE keys.at[k] = x[min(k, last) * row_step + i * col_step];
            FETCH(x + LANES * row_step + i * (col_step == 1 ? LANES : col_step));
            codes[i].all = codes_of(keys.all, flip), places[i].all = (KEY)i;
        }
        for (int j = 0; j < count; j++) {
            Lanes least = {(V)LAST_CODE}, place = least;
#pragma unroll 4
            for (int i = 0; i < cols; i++) least.all = min(least.all, codes[i].all);
#pragma unroll 4
            for (int i = 0; i < cols; i++) place.all = min(place.all, places[i].all | AS_V(codes[i].all != least.all));
            for (int k = 0; k <= last; k++) {
                KEY i = place.at[k];
                codes[i].at[k] = places[i].at[k] = LAST_CODE;
                put(RESULTS_OF(top + k), j, x[k * row_step + i * col_step], i);
            }
        }
    }
}
