// Each work-item computes one vector, or on a CPU one element, which leaves the vectors to the driver.
#include "lanes.h"

KERNEL map(OUTPUT(dst), long n KERNEL_PARAMETERS) {
    OPEN(OUT, dst);
    OPEN_ARGUMENTS
    long j = (long)get_group_id(0) * GROUP + get_local_id(0);
#if LANES > 1
    // A warp stores together, so it takes vectors only if all of its own are whole.
    if (((j | 31) + 1) * LANES <= n)
        store_vector(dst, j, values_at(j ARGUMENTS));
    else
        for (long i = j * LANES; i < min((j + 1) * LANES, n); i++) dst[i] = TO_OUT(value_at(i ARGUMENTS));
#else
    if (j < n) dst[j] = TO_OUT(value_at(j ARGUMENTS));
#endif
}
