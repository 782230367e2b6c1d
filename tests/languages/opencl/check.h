/* Each check writes a row: a word that describes it, then each item's result. The description holds
 * the check's line, the bits of a float or 0, and the ULPs by which two runs may differ. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#pragma OPENCL FP_CONTRACT OFF

#define OVERLOADED static __attribute__((overloadable))

static uint item(void) { return get_global_id(1) * get_global_size(0) + get_global_id(0); }

__attribute__((noinline)) static global ulong *put(global ulong *row, ulong description, ulong result) {
    if (item() == 0) row[0] = description;
    row[1 + item()] = result;
    return row + 1 + get_global_size(0) * get_global_size(1);
}

OVERLOADED ulong bits_of(half x) { return as_ushort(x); }
OVERLOADED ulong bits_of(float x) { return as_uint(x); }
OVERLOADED ulong bits_of(double x) { return as_ulong(x); }

#define INT(x) (out = put(out, (ulong)__LINE__ << 32, (x)))
#define NEAR(ulps, x) (out = put(out, (ulong)__LINE__ << 32 | 8 * sizeof(x) << 16 | (ulps), bits_of(x)))
#define REAL(x) NEAR(0, x)

#ifdef REFERENCE
/* The reference computes in `double`, so that the bounds are against the true result. */
#define WIDE(x) ((double)(x))
/* Where `condition` holds, Intel's runtime 2026.2 does not give what the specification says. */
#define SPECIFIED(condition, result, x) ((condition) ? (__typeof__(x))(result) : (x))
#else
#define WIDE(x) (x)
#define SPECIFIED(condition, result, x) (x)
#endif

static ulong noise(uint which) {
    ulong hash = (item() * 4 + which + 1) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 31) * 0xbf58476d1ce4e5b9;
    return hash ^ hash >> 29;
}

/* The first items get every pair of special values, and the others random ones. */
#define SPECIALS 18
static bool is_special(uint which) { return which < 2 && item() < SPECIALS * SPECIALS; }
static uint special(uint which) { return (which ? item() / SPECIALS : item()) % SPECIALS; }

static ulong integer(uint which, uint bits) {
    ulong top = 1ul << (bits - 1);
    if (!is_special(which)) return (long)noise(which) >> noise(3) % 64 * (item() & 1);
    uint at = special(which);
    return (at / 6 == 0 ? 0 : at / 6 == 1 ? top : top / 2) + at % 6 - 3;
}

static double real(uint which, double least, double greatest) {
    double specials[SPECIALS] = {0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, -2.5, 2, -3, INFINITY, -INFINITY,
                                 NAN, least, -3 * least, greatest, -greatest, 0.25};
    if (is_special(which)) return specials[special(which)];
    ulong bits = noise(which), spread = item() & 1 ? 6 : item() & 2 ? 24 : 140;
    return as_double(bits & 0x800fffffffffffff | (1023 - spread / 2 + (bits >> 52) % spread) << 52);
}

#define A_half(which) (half)(float)real(which, 0x1p-24, 65504)
#define A_float(which) (float)real(which, 0x1p-149, FLT_MAX)
#define A_double(which) real(which, 0x1p-1074, DBL_MAX)
