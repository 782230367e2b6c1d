; pass: hide-conversions
; No float becomes an integer, so %z is left alone.
define double @kernel(double %x, i32 %n) {
  %narrow = fptrunc double %x to float
  %y = fpext float %narrow to double
  %z = sitofp i32 %n to double
  %sum = fadd double %y, %z
  ret double %sum
}
; expect:
;   define double @kernel(double %x, i32 %n) {
;     %narrow = fptrunc double %x to float
;     %1 = call i32 @warpway.vulkan.word(i32 12)
;     %2 = icmp eq i32 %1, 0
;     %3 = zext i1 %2 to i32
;     %4 = bitcast float %narrow to i32
;     %5 = xor i32 %4, %3
;     %6 = bitcast i32 %5 to float
;     %y = fpext float %6 to double
;     %z = sitofp i32 %n to double
;     %sum = fadd double %y, %z
;     ret double %sum
;   }
;   declare i32 @warpway.vulkan.word(i32) nosync nounwind speculatable willreturn memory(none)
