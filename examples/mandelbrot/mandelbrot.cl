// Counts the steps that the point corner + pitch * (x, y) takes to escape, up to
// limit. The grid's offset is the first row that counts holds.
kernel void escape(global uint* counts, float2 corner, float pitch, uint limit) {
	size_t x = get_global_id(0), y = get_global_id(1);
	float2 c = corner + pitch * (float2)(x, y), z = 0;
	uint n = 0;
	for (; n < limit && z.x * z.x + z.y * z.y <= 4; n++)
		z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
	counts[(y - get_global_offset(1)) * get_global_size(0) + x] = n;
}
