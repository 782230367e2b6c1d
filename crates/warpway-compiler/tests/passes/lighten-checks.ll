; pass: lighten-checks
; Only the check in the loop gets a block.
define void @kernel(ptr %record, i1 %bad, i32 %length) {
start:
  br i1 %bad, label %fault, label %round
round:
  %i = phi i32 [ 0, %start ], [ %next, %round ]
  %next = add i32 %i, 1
  %past = icmp eq i32 %i, %length
  br i1 %past, label %fault, label %round
fault:
  %site = phi i32 [ 1, %start ], [ 2, %round ]
  %claim = cmpxchg ptr %record, i32 0, i32 %site monotonic monotonic
  ret void
}
; expect:
;   define void @kernel(ptr %record, i1 %bad, i32 %length) {
;   start:
;     br i1 %bad, label %fault, label %round
;   round:
;     %i = phi i32 [ 0, %start ], [ %next, %round ]
;     %next = add i32 %i, 1
;     %past = icmp eq i32 %i, %length
;     br i1 %past, label %failed, label %round
;   failed:
;     call void @llvm.sideeffect()
;     br label %fault
;   fault:
;     %site = phi i32 [ 1, %start ], [ 2, %failed ]
;     %claim = cmpxchg ptr %record, i32 0, i32 %site monotonic monotonic, align 4
;     ret void
;   }
;   !llvm.module.flags = !{!0}
;   !0 = !{i32 1, !"warpway took light checks", i32 1}
