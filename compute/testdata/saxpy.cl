// saxpy.spv is this file, compiled with:
//   clang -c -target spir64 -emit-llvm -O2 -cl-kernel-arg-info saxpy.cl && llvm-spirv --spirv-max-version=1.0 saxpy.bc
#include "scale.h"

kernel void saxpy(global float *y, global const float *x, float a) {
	size_t i = get_global_id(0);
	y[i] += SCALE * a * x[i];
}
