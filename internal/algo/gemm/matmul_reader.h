// Copies a stage, which is DEPTH steps of a tile's rows of one factor, to local memory. There the
// rows' elements for one step lie side by side, whatever the factor's layout. Rows past the
// factor's edge and steps past its end are zeros.
#pragma once
#include "matmul.h"

// The distance between steps. The padding spreads those of one row over the banks.
#define PITCH(tile) ((tile) + WIDTH)

// Neighbouring work-items read neighbouring memory: steps of one row, or else rows, several each if they are aligned.
enum { BY_STEPS, BY_ROWS, BY_VECTORS };

// How many work-items share one step's rows, in each of these ways.
#define SPAN_BY_STEPS(tile) MIN(tile, GROUP / MIN(MIN(GROUP, DEPTH), 8))
#define SPAN_BY_ROWS(tile) MIN(tile, MAX(GROUP / DEPTH, MIN(GROUP, 32)))
#define SPAN_BY_VECTORS(tile) MIN((tile) / WIDTH, MAX(GROUP / DEPTH, 1))

// One work-item's part in the copying.
typedef struct {
    global const IN *next; // its first element of the next stage
    long jump;             // to its next row if BY_STEPS, and else to its next step
    int way;
    int step, place, room; // of its first element: the step, the place in a stage, and the rows from there to the edge
} reader;

static inline reader open_reader(factor f, long first, long rows, uint tile) {
    const uint item = get_local_id(0);
    const int room = min(rows - first, (long)tile);
    f.at += first * f.step;
    reader r;
    int row;
    if (f.step != 1) {
        const uint span = SPAN_BY_STEPS(tile);
        r.way = BY_STEPS, row = item / (GROUP / span), r.step = item % (GROUP / span), r.jump = span * f.step;
    } else if ((size_t)f.at % sizeof(in_vector) != 0 || (f.depth_step | room) % WIDTH != 0) {
        const uint span = SPAN_BY_ROWS(tile);
        r.way = BY_ROWS, row = item % span, r.step = item / span, r.jump = GROUP / span * f.depth_step;
    } else {
        const uint span = SPAN_BY_VECTORS(tile);
        r.way = BY_VECTORS, row = item % span * WIDTH, r.step = item / span, r.jump = GROUP / span * f.depth_step;
    }
    r.next = f.at + row * f.step + r.step * f.depth_step;
    r.place = r.step * PITCH(tile) + row, r.room = room - row;
    return r;
}

// A copy is begun and ended apart, with arithmetic in between. Without ASYNC_COPY, registers hold it meanwhile.
#define HELD(tile) MAX((tile) * DEPTH / GROUP, WIDTH)

#ifdef ASYNC_COPY
#define COPY_ASYNC(kind, bytes, to, from, wanted)                                                            \
    asm volatile("{ .reg .pred zero; setp.eq.u32 zero, %2, 0; cp.async." kind ".shared.global.L2::128B [%0], [%1], %3, zero; }" \
                 ::"r"((uint)(to)), "l"(from), "r"((uint)(wanted)), "n"(bytes) : "memory")
#define begin_element(to, held, from, wanted) COPY_ASYNC("ca", sizeof(T), (size_t)(to), (size_t)(from), wanted)
#define begin_vector(to, held, from, wanted) \
    UNROLLED (int byte = 0; byte < sizeof(vector); byte += 16) COPY_ASYNC("cg", 16, (size_t)(to) + byte, (size_t)(from) + byte, wanted)
#define end_element(to, held, from, wanted)
#define end_vector(to, held, from, wanted)
#define wait_for_copies() asm volatile("cp.async.wait_all;" ::: "memory")
#else
#define begin_element(to, held, from, wanted) (held)[0] = (wanted) ? *(from) : 0
#define begin_vector(to, held, from, wanted)                                \
    {                                                                       \
        in_vector v = 0;                                                    \
        if (wanted) v = *(global const in_vector *)(from);                  \
        (held)[0] = v.x, (held)[1] = v.y, (held)[2] = v.z, (held)[3] = v.w; \
    }
#define end_element(to, held, from, wanted) *(to) = widen((held)[0])
#define end_vector(to, held, from, wanted) *(local vector *)(to) = widen_vector((in_vector)((held)[0], (held)[1], (held)[2], (held)[3]))
#define wait_for_copies()
#endif

// Does an action for each of a work-item's pieces, the i-th in the rows and the k-th in the depth.
#define EACH_PIECE(action, r, held, tile, stage, steps, span, width, offset)                                       \
    if (GROUP / (span) <= DEPTH || r.step < DEPTH) {                                                               \
        UNROLLED (int i = 0, n = 0; i < (tile) / (span) / (width); i++)                                            \
            UNROLLED (int k = 0; k < MAX(DEPTH * (span) / GROUP, 1); k++, n += (width)) {                          \
                const int row = i * (span) * (width), step = k * (GROUP / (span));                                 \
                action((stage) + r.place + step * PITCH(tile) + row, held + n, r.next + (offset),                  \
                       row < r.room && ((steps) == DEPTH || r.step + step < (steps)));                             \
            }                                                                                                      \
    }

// Begins or ends, as phase says, the copy of a stage that has so many steps.
#define COPY_STAGE(phase, r, held, tile, stage, steps)                                                             \
    if (r.way == BY_VECTORS) {                                                                                     \
        EACH_PIECE(phase##_vector, r, held, tile, stage, steps, SPAN_BY_VECTORS(tile), WIDTH, k * r.jump + row)    \
    } else if (r.way == BY_STEPS) {                                                                                \
        EACH_PIECE(phase##_element, r, held, tile, stage, steps, SPAN_BY_STEPS(tile), 1, i * r.jump + step)        \
    } else {                                                                                                       \
        EACH_PIECE(phase##_element, r, held, tile, stage, steps, SPAN_BY_ROWS(tile), 1, k * r.jump + row)          \
    }
