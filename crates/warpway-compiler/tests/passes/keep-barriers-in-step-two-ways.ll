; pass: keep-barriers-in-step
; From %first, some items come to %second in this round, and some in the next.
declare void @warpway_barrier() convergent
declare i1 @own()
define void @kernel(i1 %all) "warpway-kernel" {
start:
  br label %round
round:
  br i1 %all, label %first, label %second
first:
  call void @warpway_barrier()
  %faults = call i1 @own()
  br i1 %faults, label %second, label %round
second:
  call void @warpway_barrier()
  br label %round
}
; expect:
;   declare void @warpway_barrier() convergent
;   declare i1 @own()
;   define void @kernel(i1 %all) "warpway-kernel" {
;   start:
;     br label %next
;   0:
;     %"reg2mem alloca point" = bitcast i32 0 to i32
;     br label %round
;   round:
;     br i1 %all, label %first, label %round.second_crit_edge
;   round.second_crit_edge:
;     br label %second
;   first:
;     br label %1
;   1:
;     br label %meet
;   2:
;     %faults = call i1 @own()
;     br i1 %faults, label %.second_crit_edge, label %.round_crit_edge
;   .round_crit_edge:
;     br label %round
;   .second_crit_edge:
;     br label %second
;   second:
;     br label %3
;   3:
;     br label %meet
;   4:
;     br label %round
;   next:
;     %.0 = phi i32 [ 0, %start ], [ %.1, %meet ]
;     switch i32 %.0, label %0 [
;       i32 1, label %2
;       i32 2, label %4
;     ]
;   meet:
;     %.1 = phi i32 [ 1, %1 ], [ 2, %3 ]
;     call void @warpway_barrier()
;     br label %next
;   }
;   !llvm.module.flags = !{!0}
;   !0 = !{i32 1, !"warpway took gathered barriers", i32 1}
