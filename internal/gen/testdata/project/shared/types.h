#pragma once

typedef float real_t;
typedef enum { SLOW, FAST } speed_t;
typedef union { int i; float4 f; } either_t;

struct particle {
	uchar flags;
	float3 position;
	real_t mass;
	long id;
};
typedef struct particle particle_t;
typedef struct particle body;

typedef struct __attribute__((packed)) { char tag; int value; char last; } packed_t;

typedef struct {
	char type;
	struct { short x, y; } corners[2];
	int grid[2][3];
	either_t either;
	speed_t speed;
	packed_t packed;
	bool done;
	int a_b, aB, _;
	struct {} nothing;
} source;
