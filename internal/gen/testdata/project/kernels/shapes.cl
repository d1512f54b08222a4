// Every kind of parameter.

#include "../shared/types.h"
#include <gain.h>

/**
 * Moves each particle.
 *
 * It also:
 *  - scales the mass
 *  - counts the step
 */
kernel void move(global struct particle* particles, body step, real_t scale) {
	global particle_t* p = particles + get_global_id(0);
	p->position += step.position;
	p->mass *= scale * GAIN;
	p->id += step.id + STEP;
	p->flags |= step.flags;
} // This trails a function.
kernel void fill(global source* s, packed_t packed, speed_t speed) {
	s->type = 1;
	s->corners[1].y = 2;
	s->grid[1][2] = 3;
	s->either.i = 0x04040404;
	s->speed = speed;
	s->packed = packed;
	s->done = true;
	s->a_b = packed.value;
	s->aB = 6;
	s->_ = 7;
}

// Adds up each group.
__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void sum_groups(global uint* out, constant ushort* in, local uint* tile) {
	tile[get_local_id(0)] = in[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	if (get_local_id(0) == 0)
		out[get_group_id(0)] = tile[0] + tile[1] + tile[2] + tile[3];
}

// This is about no kernel.

kernel void gather(global void* out, read_only image2d_t image, sampler_t s, global const half* h, int2 at, local void* spare) {
	*(global float4*)out = read_imagef(image, s, at) * vload_half(0, h);
}

kernel void unsupported(read_only image1d_t line) {}
