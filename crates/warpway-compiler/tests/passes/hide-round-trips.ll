; pass: hide-round-trips
define float @kernel(float %x) {
  %whole = fptosi float %x to i32
  %y = sitofp i32 %whole to float
  ret float %y
}
; expect:
