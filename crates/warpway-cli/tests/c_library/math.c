// Prints each function of <math.h>, in both widths, as its name and its result.
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>

size_t warpway_global_id(unsigned dim);

#define SHOW(call) printf("%d %s %.17g\n", i, #call, (double)(call));
#define BOTH(name, ...) \
  { float x = first, y = second, rest; SHOW(name##f(__VA_ARGS__)) } \
  { double x = first, y = second, rest; SHOW(name(__VA_ARGS__)) }
#define ONE(name) BOTH(name, x)
#define TWO(name) BOTH(name, x, y)

void functions(void) {
  static const float values[] = {0.3f, -2.5f, 7.75f, INFINITY, 1.5f};
  int i = warpway_global_id(0), whole;
  float first = values[i], second = values[i + 1];
  ONE(sin) ONE(cos) ONE(tan) ONE(asin) ONE(acos) ONE(atan) TWO(atan2)
  ONE(sinh) ONE(cosh) ONE(tanh) ONE(asinh) ONE(acosh) ONE(atanh)
  ONE(exp) ONE(exp2) ONE(exp10) ONE(expm1) ONE(log) ONE(log2) ONE(log10) ONE(log1p) ONE(logb)
  TWO(pow) ONE(sqrt) ONE(cbrt) TWO(hypot) ONE(erf) ONE(erfc) ONE(tgamma) ONE(lgamma)
  ONE(fabs) ONE(floor) ONE(ceil) ONE(trunc) ONE(round) ONE(rint) ONE(nearbyint)
  ONE(lrint) ONE(llrint) ONE(lround) ONE(llround) ONE(ilogb)
  TWO(fmod) TWO(remainder) TWO(fdim) TWO(fmin) TWO(fmax) TWO(copysign) TWO(nextafter)
  BOTH(fma, x, y, x) BOTH(ldexp, x, i) BOTH(scalbn, x, -i) BOTH(scalbln, x, i)
  BOTH(remquo, x, y, &whole) BOTH(modf, x, &rest) BOTH(frexp, x, &whole) SHOW(i == 3 ? 0 : whole)
  BOTH(nan, "")
  SHOW(!!isinf(first) + 2 * !!isnan(first) + 4 * !!signbit(first) + 8 * fpclassify(first))
  float sine, cosine;
  sincosf(first, &sine, &cosine);
  SHOW(sine) SHOW(cosine)
}
