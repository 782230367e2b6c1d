; pass: hide-round-trips
define float @kernel(float %x) {
  %whole = fptosi float %x to i32
  %y = sitofp i32 %whole to float
  ret float %y
}
; expect:
;   define float @kernel(float %x) {
;     %1 = call i64 @warpway.spirv.position.group_count(i32 0)
;     %2 = lshr i64 %1, 63
;     %3 = trunc i64 %2 to i32
;     %whole = fptosi float %x to i32
;     %4 = xor i32 %whole, %3
;     %y = sitofp i32 %4 to float
;     ret float %y
;   }
;   declare i64 @warpway.spirv.position.group_count(i32)
