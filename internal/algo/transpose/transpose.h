// What the transposing copies share. T is an unsigned integer of the element's size.
//
// The source has rows x cols elements, row_step and col_step apart; one of the
// steps is 1. The copy is row-major.
#pragma once
#include "common.h"

#define TRANSPOSE_PARAMETERS OUTPUT(to), ulong to_stride, INPUT(from), ulong row_step, ulong col_step, long rows, long cols
