#include "check.h"

/* The sum has a high and a low half, and fits if the high one only extends the low. */
#define SATURATED(T, U) ({ \
    bool is_signed = (T)-1 < 0; \
    U low = (ulong)a * b + c, top = (U)1 << (8 * sizeof(T) - 1); \
    T high = mul_hi(a, b) + (low < (U)c) - (c < 0); \
    high == -((T)low < 0) ? (T)low : (T)(!is_signed ? -1 : high < 0 ? top : top - 1); \
})

#define BOTH(T, U, WIDER) { \
    T a = integer(0, 8 * sizeof(T)), b = integer(1, 8 * sizeof(T)), c = noise(2); \
    INT(abs(a)), INT(abs_diff(a, b)), INT(add_sat(a, b)), INT(sub_sat(a, b)), INT(hadd(a, b)); \
    INT(rhadd(a, b)), INT(clamp(c, min(a, b), max(a, b))), INT(clz(a)), INT(ctz(a)), INT(popcount(a)); \
    INT(rotate(a, b)), INT(mul_hi(a, b)), INT(mad_hi(a, b, c)); \
    INT(SPECIFIED(sizeof(T) >= 4, SATURATED(T, U), mad_sat(a, b, c))); \
    INT(bitselect(a, b, c)), INT(select(a, b, (U)(c & 4))); \
    WIDER; \
    INT(convert_char_sat(a)), INT(convert_uchar_sat(a)), INT(convert_short_sat(a)); \
    INT(convert_uint_sat(a)), INT(convert_int_sat(a)), INT(convert_long_sat(a)); \
    INT(convert_ulong_sat(a)), INT(convert_ushort(a)); \
}

kernel void integers(global ulong *out) {
    BOTH(char, uchar, INT(upsample(a, (uchar)b)))
    BOTH(uchar, uchar, INT(upsample(a, b)))
    BOTH(short, ushort, INT(upsample(a, (ushort)b)))
    BOTH(ushort, ushort, INT(upsample(a, b)))
    BOTH(int, uint, (INT(upsample(a, (uint)b)), INT(mul24(a >> 8, b >> 8)), INT(mad24(a >> 8, b >> 8, c))))
    BOTH(uint, uint, (INT(upsample(a, b)), INT(mul24(a >> 8, b >> 8))))
    BOTH(long, ulong, )
    BOTH(ulong, ulong, )
    uint beyond = 3 + item() % 2;
    INT(get_global_id(beyond)), INT(get_global_size(beyond)), INT(get_num_groups(beyond));
    /* A division by zero, or one that overflows, has no particular result, but it has one. */
    volatile int a = integer(0, 32), b = integer(1, 32), quotient = a / b, rest = (uint)a % (uint)b;
    INT(b == 0 || b == -1 && a == INT_MIN ? 0 : quotient ^ rest);
}
