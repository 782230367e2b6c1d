; pass: expand-for-shaders
define float @kernel(i8 %bits, float %x) {
  %count = call i8 @llvm.cttz.i8(i8 %bits, i1 false)
  %negated = fneg float %x
  ret float %negated
}
; expect:
;   define float @kernel(i8 %bits, float %x) {
;     %1 = zext i8 %bits to i32
;     %2 = or i32 %1, 256
;     %3 = call i32 @llvm.cttz.i32(i32 %2, i1 false)
;     %count = trunc i32 %3 to i8
;     %4 = bitcast float %x to i32
;     %5 = xor i32 %4, -2147483648
;     %negated = bitcast i32 %5 to float
;     ret float %negated
;   }
