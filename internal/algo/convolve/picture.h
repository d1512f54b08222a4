// Matrices whose steps may run backwards, and a source that continues beyond its edges. In a pair, x is for columns and y for rows.
#pragma once
#include "products.h"

#define ITEM ((int)get_local_id(0))

// INDEX is long or, since that takes a GPU twice the registers and instructions, int for all but huge matrices.
typedef INDEX Index;
typedef JOIN(u, INDEX) Size;
typedef JOIN(INDEX, 2) Point;

typedef struct {
    Point size, step;
} Layout;

// A layout follows its buffer among a kernel's parameters. OPEN_MATRIX declares the
// Layout name_layout, and the pointer name to element (0, 0), which is the last if the steps are negative.
#define LAYOUT(name) Index name##_cols, Index name##_rows, Index name##_col_step, Index name##_row_step
#define OPEN_MATRIX(type, name)                                                                            \
    OPEN(type, name);                                                                                      \
    Layout name##_layout = {(Point)(name##_cols, name##_rows), (Point)(name##_col_step, name##_row_step)}; \
    name -= (name##_cols - 1) * min(name##_col_step, (Index)0) + (name##_rows - 1) * min(name##_row_step, (Index)0)

static inline Index offset_of(Point at, Point step) { return at.x * step.x + at.y * step.y; }

// See Edge in convolve.go.
enum { CONSTANT, NEAREST, REFLECT, MIRROR, WRAP };

typedef struct {
    global const OUT *data;
    Point size, step;
    Point corner; // what the first weight meets for the first result
    int edge;
    T fill;
} Source;

// OPEN_SOURCE declares the Source of that name.
#define SOURCE(name) INPUT(name##_data), LAYOUT(name##_data), Index name##_left, Index name##_top, int name##_edge, T name##_fill
#define OPEN_SOURCE(name)                \
    OPEN_MATRIX(const OUT, name##_data); \
    Source name = {name##_data, name##_data_layout.size, name##_data_layout.step, (Point)(name##_left, name##_top), name##_edge, name##_fill}

// Returns which of n elements stands at any position, or -1 for the fill.
static inline Index continued(Index i, Index n, int edge) {
    if ((Size)i < n) return i;
    if (edge == CONSTANT) return -1;
    if (edge == NEAREST) return i < 0 ? 0 : n - 1;
    Index period = edge == WRAP ? n : edge == REFLECT ? 2 * n : max(2 * n - 2, (Index)1);
    i = i < 0 ? period - 1 - ~i % period : i % period;
    return i < n ? i : period - i - (edge == REFLECT);
}

static inline T source_at(Source s, Point at) {
    at = (Point)(continued(at.x, s.size.x, s.edge), continued(at.y, s.size.y, s.edge));
    return at.x < 0 || at.y < 0 ? s.fill : FROM_OUT(s.data[offset_of(at, s.step)]);
}

// True of every integer.
static inline bool is_finite(T x) { return x - x == 0; }
