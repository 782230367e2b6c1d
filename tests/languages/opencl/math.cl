/* For the type T. The bounds are those of OpenCL's full profile for `float`. */
#include "check.h"

#define JOIN(a, b) a##b
#define ANY(type, which) JOIN(A_, type)(which)
#define ONE(ulps, f) NEAR(ulps, (T)f(WIDE(x)))
#define TWO(ulps, f) NEAR(ulps, (T)f(WIDE(x), WIDE(y)))
/* Of two zeros, either may be the greater. */
#define UNSIGNED_ZERO(x) REAL((T)((x) + (T)0))

kernel void math(global ulong *out) {
    T x = ANY(T, 0), y = ANY(T, 1), z = ANY(T, 2), second;
    int n = is_special(1) ? special(1) - 8 : (int)noise(1) >> noise(2) % 32, whole;
    ONE(4, acos), ONE(4, acosh), ONE(5, acospi);
    ONE(4, asin), ONE(4, asinh), ONE(5, asinpi);
    ONE(5, atan), ONE(5, atanh), ONE(5, atanpi), TWO(6, atan2), TWO(6, atan2pi);
    ONE(4, cos), ONE(4, cosh), ONE(4, cospi);
    ONE(4, sin), ONE(4, sinh), ONE(4, sinpi);
    ONE(5, tan), ONE(5, tanh), ONE(6, tanpi);
    ONE(3, exp), ONE(3, exp2), ONE(3, exp10), ONE(3, expm1);
    ONE(3, log), ONE(3, log2), ONE(3, log10), ONE(2, log1p), ONE(0, logb);
    ONE(2, cbrt), ONE(2, rsqrt), ONE(1, sqrt), TWO(4, hypot);
    ONE(16, erf), ONE(16, erfc), ONE(16, tgamma);
    TWO(16, pow), TWO(16, powr);
    NEAR(16, (T)pown(WIDE(x), n)), NEAR(16, (T)pown(WIDE((T)1.0000001f), n));
    NEAR(16, (T)rootn(WIDE(x), n));
    ONE(2, degrees), ONE(2, radians);
    REAL(ceil(x)), REAL(floor(x)), REAL(rint(x)), REAL(round(x)), REAL(trunc(x)), REAL(fabs(x));
    REAL(copysign(x, isnan(y) ? z : y)), REAL(fdim(x, y)), REAL(nextafter(x, y)), REAL(sign(x));
    REAL(fmod(x, y)), REAL(remainder(x, y)), REAL(fma(x, y, z)), REAL(ldexp(x, n));
    UNSIGNED_ZERO(fmax(x, y)), UNSIGNED_ZERO(fmin(x, y));
    UNSIGNED_ZERO(maxmag(x, y)), UNSIGNED_ZERO(minmag(x, y));
    T part = fract(x, &second);
    REAL(SPECIFIED(x == (T)0 || !isfinite(x), isnan(x) ? x : copysign((T)0, x), part)), REAL(second);
    REAL(modf(x, &second)), REAL(second);
    REAL(frexp(x, &whole)), INT(whole), INT(ilogb(x));
    REAL(remquo(x, y, &whole)), INT(whole % 128);
    sincos(x, &second), INT(second == cos(x) || fabs(second - cos(x)) < (T)0.001f);
    NEAR(16, (T)lgamma(WIDE(fabs(z) + (T)3)));
    lgamma_r(z, &whole), INT(z == floor(z) ? 0 : whole);
    INT(isequal(x, y)), INT(isnotequal(x, y)), INT(isgreater(x, y)), INT(isgreaterequal(x, y));
    INT(isless(x, y)), INT(islessequal(x, y)), INT(islessgreater(x, y)), INT(isordered(x, y));
    INT(isunordered(x, y)), INT(isnan(x)), INT(isinf(x)), INT(isfinite(x)), INT(isnormal(x));
    INT(isnan(x) || signbit(x));
    /* These have no bounds, or none for special values, so they get numbers for which they are exact. */
    T a = noise(0) % 17, b = noise(1) % 9, share = (T)(noise(2) % 5) / (T)4;
    REAL(mad(a, b, share)), REAL(mix(a, b, share)), REAL(step(a, b)), REAL(clamp(a, share, b + (T)1));
    REAL(smoothstep((T)2, (T)10, a)), REAL(max(a, b)), REAL(min(a, b));
}
