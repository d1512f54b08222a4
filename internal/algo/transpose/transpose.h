// What the transposing copies share. T is an unsigned integer of the element's size.
//
// The source has rows x cols elements, row_step and col_step apart; one of the
// steps is 1. The copy is row-major and padded with zeros to padded_rows x
// padded_cols. It is cut into panels of so many columns, one after the other.
#pragma once
#include "common.h"

#define TRANSPOSE_PARAMETERS \
    OUTPUT(to), ulong to_stride, long panel, long padded_rows, long padded_cols, \
    INPUT(from), ulong row_step, ulong col_step, long rows, long cols
