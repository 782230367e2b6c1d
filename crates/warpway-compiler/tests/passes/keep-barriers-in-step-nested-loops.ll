; pass: keep-barriers-in-step
; An item's own rounds are those of an inner loop, and a branch joins before the barrier, so nothing changes.
declare void @warpway_barrier() convergent
declare i1 @own()
define void @kernel() "warpway-kernel" {
start:
  br label %outer
outer:
  %skips = call i1 @own()
  br i1 %skips, label %wait, label %inner
inner:
  %again = call i1 @own()
  br i1 %again, label %inner, label %wait
wait:
  call void @warpway_barrier()
  br label %outer
}
; expect:
;   declare void @warpway_barrier() convergent
;   declare i1 @own()
;   define void @kernel() "warpway-kernel" {
;   start:
;     br label %outer
;   outer:
;     %skips = call i1 @own()
;     br i1 %skips, label %wait, label %inner
;   inner:
;     %again = call i1 @own()
;     br i1 %again, label %inner, label %wait
;   wait:
;     call void @warpway_barrier()
;     br label %outer
;   }
