// Functions of float vectors, for a driver whose own are slow. In units of the last place, exp and log are within 1.5, sin and cos within 2.5, and tan within 5.
// The polynomials are minimax fits, and need no fused multiply-add to be that good.
#pragma OPENCL FP_CONTRACT ON

// Adding this rounds a float to an integer, which its low bits then hold.
#define ROUNDER 0x1.8p23f
// The logarithm of 2 in two parts, of which the first has few bits.
#define LN2_HIGH 0x1.62e4p-1f
#define LN2_LOW 0x1.7f7d1cp-20f

static inline V(float) own_exp(V(float) x) {
    x = x < -104.0f ? (V(float))(-104.0f) : x > 89.0f ? (V(float))(89.0f) : x;
    const V(float) rounded = x * M_LOG2E_F + ROUNDER, n = rounded - ROUNDER, r = x - n * LN2_HIGH - n * LN2_LOW;
    const V(float) p = (((0.00138145592f * r + 0.0083687352f) * r + 0.041668389f) * r + 0.166665211f) * r + 0.49999994f;
    // Two factors reach the subnormals and infinity, which one exponent cannot.
    const V(int) power = AS(int, AS(uint, rounded) - as_uint(ROUNDER)), first = power >> 1;
    return (r * r * p + r + 1.0f) * AS(float, (first + 127) << 23) * AS(float, (power - first + 127) << 23);
}

static inline V(float) own_log(V(float) x) {
    const V(int) subnormal = x < FLT_MIN;
    // x is (1 + f)·2ⁿ, with 1 + f from √½ to √2.
    const V(uint) bits = AS(uint, subnormal ? x * 0x1p23f : x) - as_uint(M_SQRT1_2_F);
    const V(float) n = TO(float, (AS(int, bits) >> 23) - (subnormal & 23)), f = AS(float, (bits & 0x7fffffu) + as_uint(M_SQRT1_2_F)) - 1.0f, square = f * f;
    const V(float) p = (((-0.0763449296f * f + 0.12761575f) * square + (-0.131601825f * f + 0.142017588f)) * square + (-0.166233569f * f + 0.200012267f)) * square +
                       (-0.250008196f * f + 0.333333313f);
    const V(float) y = square * (f * p - 0.5f) + n * LN2_LOW + f + n * LN2_HIGH;
    return (x > 0.0f) & (x < INFINITY) ? y : x == 0.0f ? (V(float))(-INFINITY) : x < 0.0f ? (V(float))(NAN) : x;
}

// Returns the sine of x - turns·π, negated where the lowest bit of flip is set.
static inline V(float) sine_after(V(float) x, V(float) turns, V(uint) flip) {
    // Each of the first three parts of π gives an exact product.
    const V(float) r = x - turns * 0x1.92p1f - turns * 0x1.fb4p-11f - turns * 0x1.444p-23f - turns * 0x1.68c234p-38f, square = r * r;
    const V(float) p = ((2.60555134e-06f * square - 0.000198095047f) * square + 0.00833306462f) * square - 0.166666597f;
    return AS(float, AS(uint, r == 0.0f ? r : r * square * p + r) ^ flip << 31);
}

// Those parts serve up to here. The driver takes the rest.
#define LARGE(x) (fabs(x) > 8192.0f)

static inline V(float) own_sin(V(float) x) {
    const V(float) rounded = x * M_1_PI_F + ROUNDER, y = sine_after(x, rounded - ROUNDER, AS(uint, rounded));
    return any(LARGE(x)) ? select(y, sin(x), LARGE(x)) : y;
}

static inline V(float) own_cos(V(float) x) {
    const V(float) rounded = x * M_1_PI_F + 0.5f + ROUNDER, y = sine_after(x, rounded - ROUNDER - 0.5f, AS(uint, rounded));
    return any(LARGE(x)) ? select(y, cos(x), LARGE(x)) : y;
}

static inline V(float) own_tan(V(float) x) { return own_sin(x) / own_cos(x); }

#pragma OPENCL FP_CONTRACT OFF
