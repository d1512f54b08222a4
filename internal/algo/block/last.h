// Lets the last work-group to get somewhere finish the work of all, which spares a second launch.
#pragma once
#include "lanes.h"

// The first of the zeroed words counts the groups. Those from this one on are free.
#define FIRST_FREE_WORD 32

// The whole group calls it. With WARP_PTX, the last group then sees all that the others had
// written, if it reads by volatile or atomic operations. Elsewhere only the count is sure.
static bool is_last_group(local uint *flag, global uint *zeroed) {
    SYNC();
    if (get_local_id(0) == 0) {
#ifdef WARP_PTX
        uint before;
        __asm__ volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(before) : "l"(zeroed) : "memory");
#else
        uint before = atomic_inc(zeroed);
#endif
        if ((*flag = before == get_num_groups(0) - 1)) atomic_xchg(zeroed, 0);
    }
    SYNC();
    return *flag;
}
