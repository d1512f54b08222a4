// Each parameter's expected description is in read_test.go.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if defined(__OPENCL_VERSION__) && !defined(WIDE)
typedef float real_t;
#else
typedef long real_t;
#endif

typedef unsigned short index_t;
typedef float3 point_t;
typedef float lanes_t __attribute__((ext_vector_type(8)));
typedef float pixel_t[4];
typedef half storage_t;
typedef void nothing_t;
typedef global const int* ints_t;
typedef enum { SLOW, FAST } speed_t;
enum turn { LEFT = -1, RIGHT = 1 };
typedef union { int i; float4 f; } either_t;

kernel void scalars(real_t a, global real_t* b, index_t c, point_t d, global lanes_t* e, speed_t f, enum turn g) {
	#pragma unroll
	for (int i = 0; i < 4; i++) {
#define FROM_A_BODY 3
		b[i] = a + '}';
	}
}

kernel void pointers(ints_t a, global storage_t* b, global nothing_t* c, global pixel_t* d, local either_t* e, constant index_t* f) {}

#define PACKED __attribute__((packed))
#define ALIGNED(n) __attribute__((aligned(n)))

struct particle {
	point_t position; /* } */
	real_t mass, charge; // ;
	unsigned char flags;
};

typedef struct PACKED { char tag; int value; } packed_t;
typedef struct { char tag; int value ALIGNED(16); } __attribute__((aligned(64))) aligned_t;

typedef struct {
#ifdef __OPENCL_VERSION__
	int device;
#else
	long host;
	NOT_UNDERSTOOD(x);
#endif
#ifdef WIDE
	long
#else
	short
#endif
	chosen;
	char sized[FROM_A_BODY];
} conditional_t;

typedef struct nested {
	struct particle first;
	struct { short x, y; } corners[2];
	int grid[2][3];
	pixel_t colours[2];
	either_t either;
	speed_t speed;
	float length;
	bool done;
} nested_t;

typedef struct { int kind; union { int i; float f; }; } anonymous_t;

kernel void structs(struct particle a, global packed_t* b, global aligned_t* c, conditional_t d, global nested_t* e, global anonymous_t* f) {}

#define PAIR(T) typedef struct { T first; T T##_second; } pair_##T
#ifdef WIDE
#define HEADER long id;
#else
#define HEADER uchar id; uchar version;
#endif
#define RECORD(name, ...) struct name { HEADER __VA_ARGS__; };
#define KERNEL(name, T) kernel void name(global T* a) { a[0] = a[1]; }

PAIR(int);
PAIR(float2);
RECORD(record, float x, y)

kernel void macros(pair_int a, global pair_float2* b, global struct record* c) {}
KERNEL(generated, pair_int)

#if 0
Prose with an open { and an apostrophe's quote.
#endif

#ifdef WIDE
kernel void branches(global long* a) {
#else
kernel void branches(global index_t* a) {
#endif
	typedef struct { char unrelated; } index_t;
}
