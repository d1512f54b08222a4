// The kernels of jobs.go as an OpenCL programmer writes them, with indexes of 32 bits.

kernel void mandelbrot(global int *counts, float scale, int limit) {
    const int px = get_global_id(0), py = get_global_id(1);
    const float cx = px * scale - 2, cy = py * scale - 1.25f;
    float x = 0, y = 0;
    int n = 0;
    for (; n < limit && x * x + y * y <= 4; n++) {
        const float next = x * x - y * y + cx;
        y = 2 * x * y + cy, x = next;
    }
    counts[py * (int)get_global_size(0) + px] = n;
}

typedef struct {
    float x, y, z, mass;
} body;

kernel void forces(global body *forces, global const body *bodies, int n) {
    const int i = get_global_id(0);
    const body own = bodies[i];
    body f = {0};
    for (int j = 0; j < n; j++) {
        const float dx = bodies[j].x - own.x, dy = bodies[j].y - own.y, dz = bodies[j].z - own.z;
        const float r = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f), pull = bodies[j].mass * r * r * r;
        f.x += dx * pull, f.y += dy * pull, f.z += dz * pull;
    }
    forces[i] = f;
}

#define TILE 16

kernel void multiply(global float *c, global const float *a, global const float *b, int n) {
    local float tile_a[TILE * TILE], tile_b[TILE * TILE];
    const int x = get_local_id(0), y = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        tile_a[y * TILE + x] = a[row * n + start + x], tile_b[y * TILE + x] = b[(start + y) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += tile_a[y * TILE + k] * tile_b[k * TILE + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + col] = sum;
}

kernel void histogram(global uint *counts, global const uchar *data, int n) {
    local uint own[256];
    for (int bin = get_local_id(0); bin < 256; bin += get_local_size(0)) own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(own + data[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = get_local_id(0); bin < 256; bin += get_local_size(0)) atomic_add(counts + bin, own[bin]);
}
