// Blurs along one axis with a Gaussian that reaches radius pixels to each side.
// Two runs, one across and one down, make a round blur.
kernel void blur(write_only image2d_t dst, read_only image2d_t src, sampler_t edge, int2 axis, int radius) {
	int2 at = (int2)(get_global_id(0), get_global_id(1));
	float sigma = max(radius, 1) / 2.0f;
	float4 sum = 0;
	float total = 0;
	for (int i = -radius; i <= radius; i++) {
		float weight = exp(-i * i / (2 * sigma * sigma));
		sum += weight * read_imagef(src, edge, at + i * axis);
		total += weight;
	}
	write_imagef(dst, at, sum / total);
}

// Adds back the detail that a blur took away, amount times over.
kernel void sharpen(write_only image2d_t dst, read_only image2d_t src, read_only image2d_t blurred, sampler_t edge, float amount) {
	int2 at = (int2)(get_global_id(0), get_global_id(1));
	float4 pixel = read_imagef(src, edge, at);
	pixel.xyz += amount * (pixel.xyz - read_imagef(blurred, edge, at).xyz);
	write_imagef(dst, at, pixel);
}

typedef struct {
	float saturation; // 1 leaves it alone
	float vignette;   // how much darker the corners get, from 0 to 1
	float3 tint;      // a factor for each channel
} look_t;

// Saturates and tints the colours, and darkens the corners.
kernel void grade(write_only image2d_t dst, read_only image2d_t src, sampler_t edge, look_t look) {
	int2 at = (int2)(get_global_id(0), get_global_id(1));
	float4 pixel = read_imagef(src, edge, at);
	float grey = dot(pixel.xyz, (float3)(0.2126f, 0.7152f, 0.0722f));
	float2 from_centre = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(src)) - 0.5f;
	float light = 1 - 2 * look.vignette * dot(from_centre, from_centre);
	pixel.xyz = (grey + look.saturation * (pixel.xyz - grey)) * look.tint * light;
	write_imagef(dst, at, pixel);
}
