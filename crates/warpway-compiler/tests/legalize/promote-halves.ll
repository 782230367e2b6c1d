; pass: promote-halves
; Negation touches only the sign.
define half @less_one(half %a) {
  %negated = fneg half %a
  %sum = fadd half %negated, 1.0
  ret half %sum
}
; expect:
;   define i16 @less_one(i16 %a) {
;     %1 = xor i16 %a, -32768
;     %2 = call float @warpway.widen_half(i16 %1)
;     %3 = call float @warpway.widen_half(i16 15360)
;     %4 = fadd float %2, %3
;     %5 = call i16 @warpway.narrow_to_half(float %4)
;     ret i16 %5
;   }
