// Each work-item computes one vector, or on a CPU one element, which leaves the vectors to the driver.
#include "lanes.h"

KERNEL map(global T *dst, long n PARAMETERS) {
    long j = (long)get_group_id(0) * GROUP + get_local_id(0);
#if LANES > 1
    if ((j + 1) * LANES <= n)
        VECTORS(dst)[j] = values_at(j ARGUMENTS);
    else
        for (long i = j * LANES; i < n; i++) dst[i] = value_at(i ARGUMENTS);
#else
    if (j < n) dst[j] = value_at(j ARGUMENTS);
#endif
}
