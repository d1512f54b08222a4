typedef struct {
	float2 position;
	float2 velocity;
	float mass;
} body_t;

// Moves every body on by the time dt, under the pull of all the others.
// Softening is added to each squared distance, so that a near miss stays gentle.
kernel void advance(global body_t* next, global const body_t* now, float dt, float softening) {
	body_t body = now[get_global_id(0)];
	float2 pull = 0;
	for (size_t i = 0; i < get_global_size(0); i++) {
		float2 way = now[i].position - body.position;
		float nearness = rsqrt(way.x * way.x + way.y * way.y + softening);
		pull += way * (now[i].mass * nearness * nearness * nearness);
	}
	body.velocity += pull * dt;
	body.position += body.velocity * dt;
	next[get_global_id(0)] = body;
}
