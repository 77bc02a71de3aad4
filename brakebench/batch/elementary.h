/* The elementary functions on vectors, from sums, products, fused multiply-adds and quotients alone.

Sources: the arguments are reduced as in Cody and Waite, Software Manual for the Elementary Functions (1980). The exact
sums and products are those of Dekker, Numerische Mathematik 18 (1971). The polynomials of the sine and the arctangent
are Chebyshev fits by mpmath.chebyfit, and the others are Taylor series. The sign of a zero argument is ignored. */

#define PI 0x1.921fb54442d18p+1
#define LN2_HIGH 0x1.62e42fef00000p-1 /* 33 bits, so that its product with an exponent is exact */
#define LN2_LOW 0x1.473de6af278edp-34
#define ROUNDER 0x1.8p52 /* a sum with this is rounded to a whole number, which its last bits then hold */
#define LARGEST_ANGLE 0x1p19

INLINE vec flipped_if_odd(vec x, vec rounded) { return (vec)((unsigned_bits)x ^ ((unsigned_bits)rounded << 63)); }
INLINE vec with_sign_of(vec size, vec x) { return (vec)((bits)size | ((bits)x & INT64_MIN)); }
INLINE vec clipped(vec x, double low, double high) {
    x = v_maximum(x, (vec)low);
    return v_minimum(x, (vec)high);
}

/* For an angle within ±π/2. */
INLINE vec sine_series(vec r) {
    vec z = r * r, z2 = z * z;
    vec low = FMA(z2, FMA(2.7557319219160833e-06, z, -0.00019841269841254966), FMA(0.008333333333333316, z, -0.16666666666666666));
    vec high = FMA(z2, FMA(2.7314368769379893e-15, z, -7.643969663988074e-13), FMA(1.6058977292642743e-10, z, -2.505210761669045e-08));
    return clipped(FMA(r * z, FMA(z2 * z2, high, low), r), -1.0, 1.0);
}

/* An angle within ±π/2 whose sine is ±sin(x − turns·π). π is the sum of three doubles. */
INLINE vec less_turns(vec x, vec turns, vec rounded) {
    vec r = FMA(turns, -0x1.1a62633145c07p-53, FMA(turns, -PI, x));
    return flipped_if_odd(FMA(turns, 0x1.f1976b7ed8fbcp-109, r), rounded);
}

/* A huge angle needs a thousand bits of π. The C library has them. */
INLINE vec with_huge_angles(vec result, vec x, double (*function)(double)) {
    if (__builtin_expect(ANY(v_absolute(x) > LARGEST_ANGLE), 0))
#pragma clang loop unroll(disable)
        for (int lane = 0; lane < WIDTH; lane++)
            if (fabs(x[lane]) > LARGEST_ANGLE) result[lane] = function(x[lane]);
    return result;
}

/* The sine and the cosine come in two stages: `name_reduced` gives what `name_finished` takes. */
typedef struct { vec argument, other; } reduced;

INLINE reduced sin_reduced(vec x) {
    vec rounded = FMA(x, 1 / PI, ROUNDER);
    return (reduced){less_turns(x, rounded - ROUNDER, rounded), x};
}

INLINE vec sin_finished(reduced r) { return with_huge_angles(sine_series(r.argument), r.other, sin); }

INLINE reduced cos_reduced(vec x) {
    vec rounded = FMA(x, 1 / PI, 0.5) + ROUNDER;
    return (reduced){less_turns(x, (rounded - ROUNDER) - 0.5, rounded), x};
}

INLINE vec cos_finished(reduced r) {
    return with_huge_angles(v_absolute(r.other) < 0x1p-27 ? (vec)1.0 : sine_series(r.argument), r.other, cos);
}

INLINE vec v_tan(vec x) { return sin_finished(sin_reduced(x)) / cos_finished(cos_reduced(x)); }

/* The nearest multiple of π/4, and a series in the slope `t` as seen from there. */
INLINE vec v_arctan(vec x) {
    bits is_steep = v_absolute(x) > 2.414213562373095, is_flat = v_absolute(x) <= 0.41421356237309503;
    vec rise = is_flat ? (vec)0.0 : with_sign_of((vec)1.0, x), run = is_steep ? (vec)0.0 : (vec)1.0;
    vec t = ((is_steep ? (vec)0.0 : x) - rise) / (run + (is_flat ? (vec)0.0 : v_absolute(x)));
    vec nearest = rise * (is_steep ? (vec)(PI / 2) : (vec)(PI / 4));
    vec z = t * t, z2 = z * z, z4 = z2 * z2;
    vec low = FMA(z2, FMA(0.11111111015187018, z, -0.14285714284665682), FMA(0.19999999999995516, z, -0.3333333333333333));
    vec middle = FMA(z2, FMA(0.05858140904866328, z, -0.06664510525508936), FMA(0.07692183125376892, z, -0.0909090457530649));
    vec high = FMA(z2, -0.019175404711104935, FMA(0.03923044778479309, z, -0.050854078345894844));
    return nearest + FMA(t * z, FMA(z4, FMA(z4, high, middle), low), t);
}

INLINE vec v_arctan2(vec y, vec x) {
    vec rise = v_absolute(y), run = v_absolute(x);
    vec angle = v_arctan(rise == run ? (vec)1.0 : rise / run);
    angle = (rise == 0.0) & (run == 0.0) ? (vec)0.0 : angle;
    angle = x < 0.0 ? PI - angle : angle;
    return y < 0.0 ? -angle : angle;
}

INLINE vec two_to_the(vec whole) { return (vec)((unsigned_bits)(whole + (ROUNDER + 1023)) << 52); }

/* exp(x + rest) = 2^exponent·(1 + the result). */
INLINE vec reduced_exp(vec x, vec rest, vec *exponent) {
    *exponent = (x * 1.4426950408889634 + ROUNDER) - ROUNDER;
    vec r = (x - *exponent * LN2_HIGH) + (rest - *exponent * LN2_LOW), r2 = r * r, r4 = r2 * r2;
    vec low = (1. / 2 + r * (1. / 6)) + r2 * (1. / 24 + r * (1. / 120));
    vec middle = (1. / 720 + r * (1. / 5040)) + r2 * (1. / 40320 + r * (1. / 362880));
    vec high = (1. / 3628800 + r * (1. / 39916800)) + r2 * (1. / 479001600 + r * (1. / 6227020800));
    return r + r2 * (low + r4 * (middle + r4 * high));
}

INLINE vec exp_of_sum(vec x, vec rest) {
    vec exponent, fraction = 1.0 + reduced_exp(clipped(x, -750, 750), rest, &exponent);
    vec half = (exponent * 0.5 + ROUNDER) - ROUNDER; /* two factors reach the denormal numbers, and infinity */
    return fraction * two_to_the(half) * two_to_the(exponent - half);
}

INLINE vec v_exp(vec x) { return exp_of_sum(x, (vec)0.0); }

INLINE vec v_tanh(vec x) {
    vec exponent, fraction = reduced_exp(clipped(2.0 * v_absolute(x), 0, 50), (vec)0.0, &exponent);
    vec scale = two_to_the(exponent), less_one = scale * fraction + (scale - 1.0);
    return with_sign_of(less_one / (less_one + 2.0), x);
}

/* A number of twice the precision. */
typedef struct { vec high, low; } pair;

INLINE pair exact_sum(vec a, vec b) {
    vec sum = a + b, from_b = sum - a;
    return (pair){sum, (a - (sum - from_b)) + (b - from_b)};
}

INLINE pair halves(vec a) {
    vec scaled = a * (0x1p27 + 1), high = scaled - (scaled - a);
    return (pair){high, a - high};
}

INLINE pair times(pair a, pair b) {
    pair x = halves(a.high), y = halves(b.high);
    vec product = a.high * b.high;
    vec error = ((x.high * y.high - product) + x.high * y.low + x.low * y.high) + x.low * y.low;
    return (pair){product, error + (a.high * b.low + a.low * b.high)};
}

INLINE pair plus(pair a, pair b) {
    pair sum = exact_sum(a.high, b.high);
    return exact_sum(sum.high, sum.low + (a.low + b.low));
}

/* With x = 2^exponent·m and s = (m − 1)/(m + 1), log x = exponent·log 2 + 2·(s + s³/3 + s⁵/5 + …). */
INLINE pair long_log(vec x) {
    bits is_denormal = x < 0x1p-1022;
    unsigned_bits scaled = (unsigned_bits)(is_denormal ? x * 0x1p54 : x);
    vec m = (vec)((scaled & 0xfffffffffffffull) | 0x3ff0000000000000ull);
    vec exponent = (vec)((scaled >> 52) | (unsigned_bits)(vec)ROUNDER) - (ROUNDER + 1023);
    exponent = is_denormal ? exponent - 54.0 : exponent;
    exponent = m > 1.4142135623730951 ? exponent + 1.0 : exponent;
    m = m > 1.4142135623730951 ? m * 0.5 : m;

    pair below = exact_sum(m, (vec)1.0), s = {(m - 1.0) / below.high, (vec)0.0}, back = times(s, below);
    s.low = ((m - 1.0) - back.high - back.low) / below.high;
    pair square = times(s, s), cube = times(square, s);
    vec series = 0.0;
    for (int power = 27; power >= 5; power -= 2) series = (series + 2.0 / power) * square.high;
    pair tail = times(cube, plus((pair){(vec)(2. / 3), (vec)0x1.5555555555555p-55}, (pair){series, (vec)0.0}));
    pair result = plus((pair){exponent * LN2_HIGH, exponent * LN2_LOW}, plus((pair){2.0 * s.high, 2.0 * s.low}, tail));
    vec at_the_ends = x == 0.0 ? (vec)-INFINITY : x > 0.0 ? x : (vec)NAN;
    result.high = (x > 0.0) & (x < (double)INFINITY) ? result.high : at_the_ends;
    return result;
}

INLINE vec v_log(vec x) { return long_log(x).high; }

INLINE vec v_power(vec x, vec y) {
    pair logarithm = long_log(v_absolute(x)), product = times(logarithm, (pair){y, (vec)0.0});
    vec size = exp_of_sum(product.high, v_absolute(product.high) < 750.0 ? product.low : (vec)0.0);
    size = v_absolute(x) == 1.0 ? (y == y ? (vec)1.0 : y) : size;
    bits is_whole = v_floor(y) == y, is_odd = is_whole & (v_floor(y * 0.5) * 2.0 != y);
    vec result = (x < 0.0) & is_odd ? -size : size;
    result = (x < 0.0) & (x > (double)-INFINITY) & ~is_whole ? (vec)NAN : result;
    return (y == 0.0) | (x == 1.0) ? (vec)1.0 : y == 1.0 ? x : y == 2.0 ? x * x : result;
}
