; pass: expand-wide-funnels
; A power of two stays, and nothing wide is divided.
define i72 @turn(i72 %a, i72 %n, i128 %b, ptr %out) {
  %stays = call i128 @llvm.fshl.i128(i128 %b, i128 %b, i128 %b)
  store i128 %stays, ptr %out
  %turned = call i72 @llvm.fshr.i72(i72 %a, i72 %a, i72 %n)
  ret i72 %turned
}
; expect:
;   define i72 @turn(i72 %a, i72 %n, i128 %b, ptr %out) {
;     %stays = call i128 @llvm.fshl.i128(i128 %b, i128 %b, i128 %b)
;     store i128 %stays, ptr %out, align 4
;     %1 = lshr i72 %n, 64
;     %2 = trunc i72 %1 to i32
;     %3 = zext i32 %2 to i64
;     %4 = or i64 0, %3
;     %5 = urem i64 %4, 72
;     %6 = lshr i72 %n, 32
;     %7 = trunc i72 %6 to i32
;     %8 = zext i32 %7 to i64
;     %9 = shl i64 %5, 32
;     %10 = or i64 %9, %8
;     %11 = urem i64 %10, 72
;     %12 = trunc i72 %n to i32
;     %13 = zext i32 %12 to i64
;     %14 = shl i64 %11, 32
;     %15 = or i64 %14, %13
;     %16 = urem i64 %15, 72
;     %17 = zext i64 %16 to i72
;     %18 = sub i72 71, %17
;     %19 = shl i72 %a, 1
;     %20 = shl i72 %19, %18
;     %21 = lshr i72 %a, %17
;     %turned = or i72 %20, %21
;     ret i72 %turned
;   }
