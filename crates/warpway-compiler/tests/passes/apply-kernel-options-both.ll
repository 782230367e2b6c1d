; pass: apply-kernel-options
declare void @warpway_fast_math()
declare void @warpway_group_limit(i64)

define void @kernel(float %x) "warpway-kernel" {
  call void @warpway_fast_math()
  call void @warpway_group_limit(i64 128)
  %y = fmul float %x, %x
  ret void
}
; expect:
;   declare void @warpway_fast_math()
;   declare void @warpway_group_limit(i64)
;   define void @kernel(float %x) "warpway-group-limit"="128" "warpway-kernel" {
;     %y = fmul reassoc nsz arcp contract afn float %x, %x
;     ret void
;   }
