; pass: check-divergence
declare void @warpway_barrier()

define void @kernel() "warpway-kernel" {
  call void @warpway_barrier()
  ret void
}
; expect:
;   @warpway.text = private constant [44 x i8] c"only part of the group reached this barrier\00", align 1
;   declare void @warpway_barrier()
;   define void @kernel() "warpway-kernel" {
;     call void @warpway_barrier()
;     %1 = call i1 @warpway.diverged()
;     br i1 %1, label %diverged, label %2
;   2:
;     ret void
;   diverged:
;     call void @warpway_fault(ptr @warpway.text, i64 0, i64 0, i64 0, i64 0)
;     unreachable
;   }
;   declare i1 @warpway.diverged()
;   declare void @warpway_fault(ptr, i64, i64, i64, i64)
