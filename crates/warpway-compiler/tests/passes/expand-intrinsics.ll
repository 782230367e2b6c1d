; pass: expand-intrinsics
; The pair disappears with its last use, and a native minimum stays.
define i8 @mix(i8 %a, i8 %b) {
  %pair = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %a, i8 %b)
  %carry = extractvalue { i8, i1 } %pair, 1
  call void @llvm.assume(i1 %carry)
  %left = call i8 @llvm.usub.sat.i8(i8 %a, i8 3)
  %turned = call i8 @llvm.fshl.i8(i8 %left, i8 %b, i8 %a)
  %order = call i8 @llvm.scmp.i8.i8(i8 %turned, i8 %b)
  %least = call i8 @llvm.umin.i8(i8 %order, i8 %a)
  ret i8 %least
}
; expect:
;   define i8 @mix(i8 %a, i8 %b) {
;     %1 = add i8 %a, %b
;     %carry = icmp ult i8 %1, %a
;     %2 = sub i8 %a, 3
;     %3 = icmp ult i8 %a, 3
;     %left = select i1 %3, i8 0, i8 %2
;     %4 = and i8 %a, 7
;     %5 = sub i8 7, %4
;     %6 = shl i8 %left, %4
;     %7 = lshr i8 %b, 1
;     %8 = lshr i8 %7, %5
;     %turned = or i8 %6, %8
;     %9 = icmp slt i8 %b, %turned
;     %10 = zext i1 %9 to i8
;     %11 = icmp slt i8 %turned, %b
;     %12 = zext i1 %11 to i8
;     %order = sub i8 %10, %12
;     %least = call i8 @llvm.umin.i8(i8 %order, i8 %a)
;     ret i8 %least
;   }
