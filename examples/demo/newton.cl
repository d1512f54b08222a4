#ifdef RUN
constant int RUN = 0; // a name that makes the program new to the driver
#endif

// Follows Newton's method for z^3 = 1 from each pixel's point. The channel of the
// root that it finds is lit, and the sooner the brighter.
kernel void newton(global uchar4* pixels, int limit) {
	size_t x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);
	float2 z = 3 * ((float2)(x, y) + 0.5f) / side - 1.5f;
	int n = 0;
	for (; n < limit; n++) {
		float2 square = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y);
		float2 step = ((float2)(square.x, -square.y) / dot(square, square) - z) / 3;
		if (dot(step, step) < 1e-4f)
			break;
		z += step;
	}
	uchar4 pixel = (uchar)(80 * (limit - n) / limit);
	uchar lit = 255 * (limit - n) / limit;
	if (z.x > 0)
		pixel.x = lit;
	else if (z.y > 0)
		pixel.y = lit;
	else
		pixel.z = lit;
	pixel.w = 255;
	pixels[y * side + x] = pixel;
}
