; pass: split-integers
; An `i24` is stored as exactly three bytes, and a wide sum carries.
define i1 @odd(i24 %a, i128 %wide, ptr %p) {
  %half = ashr i24 %a, 1
  store i24 %half, ptr %p, align 4
  %sum = add i128 %wide, 5
  %is.less = icmp slt i128 %sum, %wide
  ret i1 %is.less
}
; expect:
;   define i1 @odd(i64 %a, i64 %wide, i64 %wide1, ptr %p) {
;     %1 = shl i64 %a, 40
;     %2 = ashr i64 %1, 40
;     %3 = ashr i64 %2, 1
;     %4 = and i64 %3, 16777215
;     %5 = trunc i64 %4 to i16
;     store i16 %5, ptr %p, align 4
;     %6 = lshr i64 %4, 16
;     %7 = trunc i64 %6 to i8
;     %8 = getelementptr i8, ptr %p, i64 2
;     store i8 %7, ptr %8, align 2
;     %9 = add i64 %wide, 5
;     %10 = icmp ult i64 %9, 5
;     %11 = or i1 %10, false
;     %12 = zext i1 %11 to i64
;     %13 = add i64 %wide1, %12
;     %14 = icmp ult i64 %13, %12
;     %15 = or i1 false, %14
;     %16 = zext i1 %15 to i64
;     %17 = icmp ult i64 %9, %wide
;     %18 = icmp eq i64 %13, %wide1
;     %19 = icmp slt i64 %13, %wide1
;     %20 = select i1 %18, i1 %17, i1 %19
;     ret i1 %20
;   }
