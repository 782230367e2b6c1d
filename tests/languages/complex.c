/* Every complex function, on a grid of ordinary and special parts. On the host it prints what the device must give. */
#include <complex.h>
#include <math.h>
#include <warpway.h>

static const double PARTS[] = {0.0, -0.0, 1, -1, 0.3, -0.9, 2.5, -30, 1e-9, -1e-30, 711, -1e20, INFINITY, -INFINITY, NAN};
enum { COUNT = sizeof PARTS / sizeof *PARTS, FUNCTIONS = 19 };

#define APPLY(f)                                                                                                       \
    (n == 0 ? csqrt##f(z) : n == 1 ? cexp##f(z) : n == 2 ? clog##f(z) : n == 3 ? csinh##f(z) : n == 4 ? ccosh##f(z)       \
     : n == 5 ? ctanh##f(z) : n == 6 ? csin##f(z) : n == 7 ? ccos##f(z) : n == 8 ? ctan##f(z) : n == 9 ? casin##f(z)      \
     : n == 10 ? cacos##f(z) : n == 11 ? catan##f(z) : n == 12 ? casinh##f(z) : n == 13 ? cacosh##f(z)                  \
     : n == 14 ? catanh##f(z) : n == 15 ? cproj##f(z) : n == 16 ? z / w : n == 17 ? cpow##f(z, 0.5f - 0.25f * I)        \
     : __builtin_complex(cabs##f(z), carg##f(z)))

/* Four numbers for each item: a double's parts, then a float's. */
void all(double *out) {
    size_t item = warpway_global_id(0), x = item % COUNT, y = item / COUNT % COUNT, n = item / COUNT / COUNT;
    double complex z = __builtin_complex(PARTS[x], PARTS[y]), w = __builtin_complex(PARTS[(x + y) % COUNT], PARTS[(x + 2 * y + 1) % COUNT]);
    double complex wide = APPLY();
    float complex first = z, second = w;
    {
        float complex z = first, w = second, narrow = APPLY(f);
        out[4 * item] = creal(wide), out[4 * item + 1] = cimag(wide), out[4 * item + 2] = crealf(narrow), out[4 * item + 3] = cimagf(narrow);
    }
}

#ifdef ON_HOST
#include <stdio.h>
static size_t current;
size_t warpway_global_id(unsigned dim) { return current; }
int main(void) {
    static double out[4 * FUNCTIONS * COUNT * COUNT];
    for (current = 0; current < FUNCTIONS * COUNT * COUNT; current++) all(out);
    for (size_t at = 0; at < sizeof out / sizeof *out; at++) printf("%.17g\n", out[at]);
}
#endif
