// How passes that count first divide the long segments. Each group has a cell of cell_len places,
// however the segments lie, and so a piece of each long segment that reaches into that.
//
// The table has the counts of the pieces that are not whole segments, of which a cell has up to two.
// A whole one is counted as it is scattered. varying has a bit for each digit that varies within a cell's segments.
#pragma once
#include "sort.h"
#include "sort_segments.h"

#define CELL_PARAMETERS SEGMENT_PARAMETERS, INPUT(marks), long cell_len, OUTPUT(table), OUTPUT(varying)
#define OPEN_CELLS           \
	OPEN_SEGMENTS;           \
	OPEN(const long, marks); \
	OPEN(uint, table);       \
	OPEN(uint, varying)

// The count that is surveying fills varying, and counts the surveyed digit in the hope that the first pass wants that.
#define COUNT_PARAMETERS INPUT(keys), CELL_PARAMETERS, int pass, int surveying, int surveyed

typedef struct {
	long begin, end;  // of the piece
	long first, last; // of its segment
} Piece;

static inline bool is_whole(Piece p) { return p.begin == p.first && p.end == p.last; }

// row_of says where the table has the counts of p's segment in a cell.
static inline uint row_of(Piece p, long cell_len, uint cell) { return (2 * cell + (p.first >= cell * cell_len)) * BINS; }

// next_piece finds the piece after p. Every long segment holds a mark, and so does the start of every cell; see sort_plan.cl.
static inline bool next_piece(Piece *p, Segments all, global const long *marks, long cell_len) {
	long low = get_group_id(0) * cell_len, high = min(low + cell_len, all.n), at = max(p->end, low);
	if (at >= high || refused(all.offsets)) return false;
	if (all.cols) {
		p->first = at / all.cols * all.cols;
		p->last = p->first + all.cols;
	} else {
		long k = (at + all.short_len - 1) / all.short_len, last_mark = min(high, all.n - 1) / all.short_len;
		while (k <= last_mark && marks[2 * k + 1] == 0) k++;
		if (k > last_mark) return false;
		p->first = marks[2 * k], p->last = marks[2 * k + 1];
	}
	p->begin = max(p->first, low), p->end = min(p->last, high);
	return p->begin < p->end;
}

#define EACH_PIECE(p) for (Piece p = {0}; next_piece(&p, segments, marks, cell_len);)
