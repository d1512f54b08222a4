#include "../shared/types.h"

#define MARK(name, n) kernel void name(global int* out) { *out = n; }

/* A `backquote`, a stray /* and "quotes".
go:generate false
//go:generate false
+build ignore
//go:build ignore
*/
kernel void func(global int* type, int range, int ctx, int grid, int queue, int prog, int err, int nil,
	int int32, int compute, int in_width, int inWidth, int inWidth2, int _, int _1) {
	*type = range + 2 * ctx + 3 * grid + 4 * queue + 5 * prog + 6 * err + 7 * nil +
		8 * int32 + 9 * compute + 10 * in_width + 11 * inWidth + 12 * inWidth2 + 13 * _ + 14 * _1;
}

// Ends a block: */
kernel void Close(global int* out) { *out = 1; }
MARK(program, 2)
MARK(launch_func, 3)
MARK(a_b, 4)
MARK(aB, 5)
MARK(read_byte, 6)

struct length { float min; };

// It shares its names with built-in functions.
kernel void rotate(global float* dot, global const particle_t* p, struct length step) { *dot = p->mass + step.min; }
