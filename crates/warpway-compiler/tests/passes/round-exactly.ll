; pass: round-doubles-in-integers, round-exactly-for-vulkan
; An operation that may be approximate stays the device's.
define double @kernel(double %x, float %y) {
  %whole = call double @llvm.trunc.f64(double %x)
  %root = call double @llvm.sqrt.f64(double %whole)
  %exact = fdiv float %y, 3.0
  %rough = fdiv arcp afn float %exact, %y
  ret double %root
}
; expect:
;   define double @kernel(double %x, float %y) {
;     %1 = bitcast double %x to i64
;     %2 = call i64 @__warpway_softdf_trunc(i64 %1)
;     %whole = bitcast i64 %2 to double
;     %3 = call i32 @warpway.vulkan.fuses(i32 64)
;     %4 = icmp ne i32 %3, 0
;     %root = call double @__warpway_rounded_sqrt64(double %whole, i1 %4)
;     %5 = call i32 @warpway.vulkan.fuses(i32 32)
;     %6 = icmp ne i32 %5, 0
;     %exact = call float @__warpway_rounded_divide32(float %y, float 3.000000e+00, i1 %6)
;     %rough = fdiv arcp afn float %exact, %y
;     ret double %root
;   }
;   declare i64 @__warpway_softdf_trunc(i64)
;   declare i32 @warpway.vulkan.fuses(i32) nosync nounwind speculatable willreturn memory(none)
;   declare double @__warpway_rounded_sqrt64(double, i1)
;   declare float @__warpway_rounded_divide32(float, float, i1)
