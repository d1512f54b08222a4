// A matrix by a vector. A team of work-items shares out the depth of WIDTH rows, and reads each element once.
#define WIDTH 4
#include "matmul.h"

#define EACH_ROW UNROLLED (int i = 0; i < WIDTH; i++)
// A work-item starts several loads before it uses any, since memory is slow to answer.
#define EACH_LOAD(loads) UNROLLED (int n = 0, at = k; n < (loads); n++, at += team)

// Each of these adds every team-th term from the k-th on.

static inline vector by_elements(global const IN *row[WIDTH], long depth_step, factor b, int k, int depth, int team) {
    enum { LOADS = 4 };
    lanes sum = {(vector)(0)};
    for (; k < depth; k += LOADS * team) {
        IN x[LOADS], held[LOADS][WIDTH];
        EACH_LOAD(LOADS) {
            x[n] = at < depth ? b.at[at * b.depth_step] : 0;
            EACH_ROW held[n][i] = at < depth ? row[i][at * depth_step] : 0;
        }
        EACH_LOAD(LOADS) EACH_ROW sum.lane[i] += widen(held[n][i]) * widen(x[n]);
    }
    return sum.whole;
}

// Here a term is a vector of steps.
static inline vector by_steps(global const IN *row[WIDTH], factor b, int k, int terms, int team) {
    enum { LOADS = sizeof(IN) > 4 ? 1 : 2 };
    lanes sum = {(vector)(0)};
    for (; k < terms; k += LOADS * team) {
        in_vector x[LOADS], held[LOADS][WIDTH];
        EACH_LOAD(LOADS) {
            x[n] = at < terms ? ((global const in_vector *)b.at)[at] : (in_vector)(0);
            EACH_ROW held[n][i] = at < terms ? ((global const in_vector *)row[i])[at] : (in_vector)(0);
        }
        EACH_LOAD(LOADS) EACH_ROW {
            const vector u = widen_vector(held[n][i]), v = widen_vector(x[n]);
            sum.lane[i] += u.x * v.x + u.y * v.y + u.z * v.z + u.w * v.w;
        }
    }
    return sum.whole;
}

// Here the rows lie side by side.
static inline vector by_rows(global const IN *first_row, long depth_step, factor b, int k, int depth, int team) {
    enum { LOADS = sizeof(IN) > 4 ? 4 : 8 };
    vector sum = 0;
    for (; k < depth; k += LOADS * team) {
        IN x[LOADS];
        in_vector held[LOADS];
        EACH_LOAD(LOADS) {
            x[n] = at < depth ? b.at[at * b.depth_step] : 0;
            held[n] = at < depth ? *(global const in_vector *)(first_row + at * depth_step) : (in_vector)(0);
        }
        EACH_LOAD(LOADS) sum += widen_vector(held[n]) * widen(x[n]);
    }
    return sum;
}

static inline bool is_aligned(global const IN *at, long step) { return (size_t)at % sizeof(in_vector) == 0 && step % WIDTH == 0; }

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void matvec(PRODUCT, uint tiles, uint team) {
    local vector sums[GROUP];
    OPEN_TILE(tiles);
    // Neighbouring work-items read neighbouring memory.
    const bool along_depth = a.depth_step == 1, whole_vectors = !along_depth && is_aligned(a.at, a.depth_step | rows);
    const uint item = get_local_id(0), teams = GROUP / team, gap = along_depth ? 1 : teams;
    const uint member = item / gap & team - 1, which = along_depth ? item / team : item & teams - 1;
    const long first = (long)tile * teams * WIDTH + (whole_vectors ? which * WIDTH : which);
    const int apart = whole_vectors ? 1 : teams;

    lanes sum = {(vector)(0)};
    global const IN *row[WIDTH];
    EACH_ROW row[i] = a.at + min(first + i * apart, rows - 1) * a.step;
    if (first >= rows) {
    } else if (whole_vectors) {
        sum.whole = by_rows(row[0], a.depth_step, b, member, depth, team);
    } else {
        const int terms = along_depth && b.depth_step == 1 && is_aligned(a.at, a.step) && is_aligned(b.at, 0) ? depth / WIDTH : 0;
        sum.whole = by_steps(row, b, member, terms, team) + by_elements(row, a.depth_step, b, terms * WIDTH + member, depth, team);
    }

    for (uint rest = team / 2; rest > 0; rest /= 2) {
        if (member >= rest && member < 2 * rest) sums[item] = sum.whole;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < rest) sum.whole += sums[item + rest * gap];
    }
    if (member == 0) EACH_ROW if (first + i * apart < rows) update_one(&c, first + i * apart, 0, sum.lane[i]);
}
