; pass: call-runtime
; A vector is done lane by lane, and nothing is fused.
define <2 x float> @math(<2 x float> %v, <2 x float> %w) {
  %sine = call <2 x float> @llvm.sin.v2f32(<2 x float> %v)
  %sum = call <2 x float> @llvm.fmuladd.v2f32(<2 x float> %sine, <2 x float> %w, <2 x float> %v)
  ret <2 x float> %sum
}

define double @wide(i96 %a, i96 %b) {
  %quotient = sdiv i96 %a, %b
  %float = sitofp i96 %quotient to double
  ret double %float
}
; expect:
;   define <2 x float> @math(<2 x float> %v, <2 x float> %w) {
;     %1 = extractelement <2 x float> %v, i32 0
;     %2 = call float @__warpway_sinf(float %1)
;     %3 = insertelement <2 x float> poison, float %2, i32 0
;     %4 = extractelement <2 x float> %v, i32 1
;     %5 = call float @__warpway_sinf(float %4)
;     %sine = insertelement <2 x float> %3, float %5, i32 1
;     %6 = fmul <2 x float> %sine, %w
;     %sum = fadd <2 x float> %6, %v
;     ret <2 x float> %sum
;   }
;   define double @wide(i96 %a, i96 %b) {
;     %1 = sext i96 %a to i128
;     %2 = sext i96 %b to i128
;     %3 = call i128 @__warpway_divti3(i128 %1, i128 %2)
;     %quotient = trunc i128 %3 to i96
;     %4 = sext i96 %quotient to i128
;     %float = call double @__warpway_floattidf(i128 %4)
;     ret double %float
;   }
;   declare float @__warpway_sinf(float)
;   declare i128 @__warpway_divti3(i128, i128)
;   declare double @__warpway_floattidf(i128)
