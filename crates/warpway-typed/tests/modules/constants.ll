; has 7 14 15: x86_fp80 0xKC000C90FDAA22168C235
; has 7 14 15: fp128 0xL00000000000000013FFF800000000000
; has 7 14 15: i128 -170141183460469231731687303715884105728
; has 7 14 15: i70 -2
; has 7 14 15: [2 x half] [half 0xH3C00, half 0xHFE01]
; has 7 14 15: <2 x i1> <i1 true, i1 false>
; has 7 14 15: float 0x7FF0000020000000
; has 7: { i8 undef, i8 undef, i8 1 }
; has 14 15: { i8 undef, i8 poison, i8 1 }
@all = constant <{ x86_fp80, fp128, i128, i70, i64, [2 x half], <2 x i1>, float, double, [3 x i16], <4 x i8>, [0 x i32] }> <{
  x86_fp80 0xKC000C90FDAA22168C235, fp128 0xL00000000000000013FFF800000000000,
  i128 -170141183460469231731687303715884105728, i70 -2, i64 -9223372036854775808,
  [2 x half] [half 1.0, half 0xHFE01], <2 x i1> <i1 true, i1 false>, float 0x7FF0000020000000,
  double -0.0, [3 x i16] [i16 -1, i16 0, i16 2], <4 x i8> splat (i8 -7), [0 x i32] zeroinitializer }>
@holes = constant { i8, i8, i8 } { i8 undef, i8 poison, i8 1 }

define i64 @f(i64 %x, i64 %y) {
  %wide = zext i64 %x to i128
  %product = mul i128 %wide, 36893488147419103233
  %shifted = lshr i128 %product, 60
  %result = trunc i128 %shifted to i64
  ret i64 %result
}
