// Direct sums on a GPU. A work-item has STEPS neighbouring results in a row of the tile, and slides a row of weights along
// the window, so that each element that it loads serves all of them. STEPS and the pitch are odd, which spreads work-items over the banks.
#include "direct.h"

// The elements of a rectangle, numbered in the order in which they lie in global memory. The k-th is in line k / length.
typedef struct {
    uint count, reciprocal;
    Index step, line_step;             // in global memory: for each element, and what each line adds
    int room_step, room_line_step;    // the same in local memory
} Walk;

static inline void plan_walk(Walk *w, int2 size, Point step, int pitch) {
    int2 room_step = (int2)(1, pitch);
    if (step.x != 1 && step.x != -1) size = size.yx, step = step.yx, room_step = room_step.yx;
    w->count = size.x * size.y, w->reciprocal = 0x7fffffffu / max(size.x, 1) + 1;
    w->step = step.x, w->line_step = step.y - size.x * step.x;
    w->room_step = room_step.x, w->room_line_step = room_step.y - size.x * room_step.x;
}

// These take the place of a division, and are exact for rectangles that fit local memory.
static inline Index in_memory(const Walk *w, uint k) { return (Index)k * w->step + (Index)mul_hi(2 * k, w->reciprocal) * w->line_step; }
static inline int in_room(const Walk *w, uint k) { return (int)k * w->room_step + (int)mul_hi(2 * k, w->reciprocal) * w->room_line_step; }

// With ASYNC_COPY a work-item starts all its loads of a window before it waits for any, and otherwise a batch of them.
#ifdef ASYNC_COPY
#define WAIT_FOR_WINDOW() __asm__ volatile("cp.async.wait_all;" ::: "memory")
#else
#define WAIT_FOR_WINDOW()
#endif
#define BATCH ((STEPS + 3) / 2)
#define EACH_IN_BATCH(k) _Pragma("unroll") for (uint e = 0, k = start; e < BATCH; e++, k += GROUP)

static inline void copy_window(local T *room, int pitch, Source s, Point corner, int2 window) {
    int2 low = in_window(0, corner, window), high = in_window(s.size, corner, window);
    global const OUT *from = s.data + offset_of(corner + (Point)((Index)low.x, (Index)low.y), s.step);
    local T *to = room + low.y * pitch + low.x;
    Walk w;
    plan_walk(&w, high - low, s.step, pitch);
    w.step = 1; // as it is for every source, which the compiler cannot know
#ifdef ASYNC_COPY
#pragma unroll 4
    for (uint k = ITEM; k < w.count; k += GROUP)
        __asm__ volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"((uint)(size_t)(to + in_room(&w, k))), "l"((size_t)(from + in_memory(&w, k))), "n"(sizeof(T)) : "memory");
#else
#pragma unroll 1
    for (uint start = ITEM; start < w.count; start += BATCH * GROUP) {
        OUT x[BATCH];
        EACH_IN_BATCH(k) x[e] = from[in_memory(&w, min(k, w.count - 1))];
        EACH_IN_BATCH(k) if (k < w.count) to[in_room(&w, k)] = FROM_OUT(x[e]);
    }
#endif
    if (w.count == window.x * window.y) return;
#pragma unroll 1
    for (uint k = ITEM; k < window.x * window.y; k += GROUP) {
        int y = k / window.x, x = k - y * window.x;
        if (x < low.x || x >= high.x || y < low.y || y >= high.y) room[y * pitch + x] = source_at(s, corner + (Point)(x, y));
    }
}

// A work-item holds the elements under one weight in a ring, beside the one that the next weight adds.
#define RING (STEPS + 1)
#define TAP(t)                                                                             \
    ring[(t + STEPS) % RING] = x[t + STEPS], weight = next_weight, next_weight = w[t + 1]; \
    EACH_STEP sums[step] = add_product(sums[step], weight, ring[(t + step) % RING]);       \
    if (left == t + 1) break;
#define FOUR_TAPS(t) TAP(t) TAP(t + 1) TAP(t + 2) TAP(t + 3)

// It reads one element past each row of the window and of the block, and does not use that.
static inline void add_block(T sums[STEPS], local const T *window, int pitch, local const T *weights, int2 block) {
#pragma unroll 1
    for (int row = 0; row < block.y; row++) {
        local const T *x = window + row * pitch, *w = weights + row * block.x;
        T ring[RING], weight, next_weight = *w;
        EACH_STEP ring[step] = x[step];
        // A turn takes the ring round a whole number of times, so that every index is a constant.
#pragma unroll 1
        for (int left = block.x;; left -= 16, x += 16, w += 16) {
            FOUR_TAPS(0) FOUR_TAPS(4) FOUR_TAPS(8) FOUR_TAPS(12)
        }
    }
}

// The whole group calls it.
static inline bool all_finite(local int *flag, global const OUT *dst, int2 tile, Point step) {
    Walk w;
    plan_walk(&w, tile, step, 0);
    if (ITEM == 0) *flag = true;
    SYNC();
    bool finite = true;
#pragma unroll 5
    for (uint k = ITEM; k < STEPS * GROUP + ITEM; k += GROUP) finite &= is_finite(FROM_OUT(dst[in_memory(&w, min(k, w.count - 1))]));
    if (!finite) atomic_and(flag, false);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // others may now replace what this one has read
    return *flag;
}

KERNEL correlate(DIRECT_PARAMETERS) {
    OPEN_DIRECT;
    local int flag;
    if (repair && all_finite(&flag, dst, tile, dst_layout.step)) return;

    int2 own = (int2)((uint)ITEM / tile_rows * STEPS, (uint)ITEM % tile_rows);
    T sums[STEPS];
    EACH_STEP sums[step] = 0;
    Walk w;
    EACH_BLOCK(b) {
        OPEN_BLOCK(b);
        if (adds_nothing(src, corner, window)) continue;
        copy_window(room, pitch, src, corner, window);
        plan_walk(&w, block, weights_layout.step, block.x);
        global const OUT *from = weights + offset_of(first, weights_layout.step);
#pragma unroll 1
        for (uint k = ITEM; k < w.count; k += GROUP) room[weights_start + in_room(&w, k)] = scale * FROM_OUT(from[in_memory(&w, k)]);
        WAIT_FOR_WINDOW();
        SYNC();
        if (own.x < tile.x && own.y < tile.y) add_block(sums, room + own.y * pitch + own.x, pitch, room + weights_start, block);
        SYNC();
    }

    // The results pass through local memory, so that neighbours store neighbours.
    EACH_STEP room[own.y * pitch + own.x + step] = sums[step];
    SYNC();
    if (get_num_groups(1) == 1) {
        plan_walk(&w, tile, dst_layout.step, pitch);
#pragma unroll 5
        for (uint k = ITEM; k < w.count; k += GROUP) dst[in_memory(&w, k)] = TO_OUT(room[in_room(&w, k)]);
    } else {
        plan_walk(&w, tile, (Point)(1, dst_cols), pitch);
#pragma unroll 1
        for (uint k = ITEM; k < w.count; k += GROUP) parts[in_memory(&w, k)] = room[in_room(&w, k)];
    }
}
