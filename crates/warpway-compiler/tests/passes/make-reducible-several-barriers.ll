; pass: make-reducible
; Either way in has a barrier, which cannot be copied, so the two become one.
declare void @warpway_barrier() convergent
define void @kernel(i1 %early, i1 %late) "warpway-kernel" {
start:
  br i1 %early, label %a, label %b
a:
  call void @warpway_barrier()
  br label %b
b:
  call void @warpway_barrier()
  br i1 %late, label %a, label %end
end:
  ret void
}
; expect:
;   declare void @warpway_barrier() convergent
;   define void @kernel(i1 %early, i1 %late) "warpway-kernel" {
;   start:
;     br label %next
;   0:
;     %"reg2mem alloca point1" = bitcast i32 0 to i32
;     %"reg2mem alloca point" = bitcast i32 0 to i32
;     br i1 %early, label %start.a_crit_edge, label %start.b_crit_edge
;   start.b_crit_edge:
;     br label %b
;   start.a_crit_edge:
;     br label %a
;   a:
;     br label %1
;   1:
;     br label %meet
;   2:
;     br label %b
;   b:
;     br label %3
;   3:
;     br label %meet
;   4:
;     br i1 %late, label %b.a_crit_edge, label %end
;   b.a_crit_edge:
;     br label %a
;   end:
;     ret void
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
