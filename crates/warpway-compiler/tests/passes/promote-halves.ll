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
;   define internal i16 @warpway.narrow_to_half(float %float) {
;     %bits = bitcast float %float to i32
;     %magnitude = and i32 %bits, 2147483647
;     %kept = lshr i32 %magnitude, 13
;     %odd = and i32 %kept, 1
;     %rebased = add i32 %magnitude, -939520001
;     %rounded = add i32 %rebased, %odd
;     %normal = lshr i32 %rounded, 13
;     %positive = bitcast i32 %magnitude to float
;     %aligned = fadd float %positive, 5.000000e-01
;     %small = bitcast float %aligned to i32
;     %is.small = icmp ult i32 %magnitude, 947912704
;     %is.huge = icmp uge i32 %magnitude, 1199570944
;     %is.nan = icmp ugt i32 %magnitude, 2139095040
;     %finite = select i1 %is.small, i32 %small, i32 %normal
;     %number = select i1 %is.huge, i32 31744, i32 %finite
;     %unsigned = select i1 %is.nan, i32 32256, i32 %number
;     %high = lshr i32 %bits, 16
;     %sign = and i32 %high, 32768
;     %signed = or i32 %unsigned, %sign
;     %half = trunc i32 %signed to i16
;     ret i16 %half
;   }
;   define internal float @warpway.widen_half(i16 %half) {
;     %bits = zext i16 %half to i32
;     %magnitude = and i32 %bits, 32767
;     %moved = shl i32 %magnitude, 13
;     %normal = add i32 %moved, 939524096
;     %special = or i32 %moved, 2139095040
;     %units = uitofp i32 %magnitude to float
;     %scaled = fmul float %units, 0x3E70000000000000
;     %small = bitcast float %scaled to i32
;     %is.small = icmp ult i32 %magnitude, 1024
;     %is.special = icmp uge i32 %magnitude, 31744
;     %large = select i1 %is.special, i32 %special, i32 %normal
;     %unsigned = select i1 %is.small, i32 %small, i32 %large
;     %low.sign = and i32 %bits, 32768
;     %sign = shl i32 %low.sign, 16
;     %signed = or i32 %unsigned, %sign
;     %float = bitcast i32 %signed to float
;     ret float %float
;   }
