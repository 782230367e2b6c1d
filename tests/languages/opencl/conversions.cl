#include "check.h"

#define MODES(CHECK, f, x) CHECK(f##_rte(x)), CHECK(f##_rtz(x)), CHECK(f##_rtp(x)), CHECK(f##_rtn(x))
#define NAN_IS_ZERO(result) INT(SPECIFIED(isnan(x), 0, result))
#define FROM_INTEGER(T) { \
    T a = integer(0, 8 * sizeof(T)); \
    MODES(REAL, convert_float, a), MODES(REAL, convert_double, a), MODES(REAL, convert_half, a); \
}
#define FROM_REAL(T) { \
    T x = A_##T(0); \
    MODES(INT, convert_char_sat, x), MODES(INT, convert_ushort_sat, x), MODES(INT, convert_int_sat, x); \
    MODES(NAN_IS_ZERO, convert_uint_sat, x); \
    MODES(INT, convert_long_sat, x), INT(convert_ulong_sat(x)); \
    MODES(REAL, convert_float, x), MODES(REAL, convert_half, x), REAL(convert_double(x)); \
    INT(fabs(x) < (T)1000 ? convert_int(x) : 0); \
}
#define STORED(store, x) (store(x, 1, (half *)halves), REAL(as_half(halves[1])))

kernel void conversions(global ulong *out) {
    FROM_INTEGER(short)
    FROM_INTEGER(int)
    FROM_INTEGER(uint)
    FROM_INTEGER(long)
    FROM_INTEGER(ulong)
    FROM_REAL(half)
    FROM_REAL(float)
    FROM_REAL(double)
    ushort halves[2] = {0, noise(0)};
    REAL(vload_half(1, (half *)halves));
    STORED(vstore_half, A_float(0)), STORED(vstore_half_rtz, A_float(0));
    STORED(vstore_half_rtp, A_double(0)), STORED(vstore_half_rte, A_double(0));
}
