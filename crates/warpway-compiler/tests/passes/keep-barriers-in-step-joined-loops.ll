; pass: keep-barriers-in-step
; Each item goes round as often as it likes before the barrier, so that must not stay in the same loop.
declare void @warpway_barrier() convergent
declare i1 @own()
define void @kernel() "warpway-kernel" {
start:
  br label %round
round:
  %again = call i1 @own()
  br i1 %again, label %round, label %wait
wait:
  call void @warpway_barrier()
  br label %round
}
; expect:
;   declare void @warpway_barrier() convergent
;   declare i1 @own()
;   define void @kernel() "warpway-kernel" {
;   start:
;     br label %next
;   0:
;     %"reg2mem alloca point" = bitcast i32 0 to i32
;     br label %round
;   round:
;     %again = call i1 @own()
;     br i1 %again, label %round.round_crit_edge, label %wait
;   round.round_crit_edge:
;     br label %round
;   wait:
;     br label %1
;   1:
;     br label %meet
;   2:
;     br label %round
;   next:
;     %.0 = phi i32 [ 0, %start ], [ 1, %meet ]
;     switch i32 %.0, label %0 [
;       i32 1, label %2
;     ]
;   meet:
;     call void @warpway_barrier()
;     br label %next
;   }
;   !llvm.module.flags = !{!0}
;   !0 = !{i32 1, !"warpway took gathered barriers", i32 1}
