; pass: make-reducible
; The way in through %fault is copied, so that the barrier heads the loop and no guard comes before it.
declare void @warpway_barrier() convergent
define void @meet(i1 %early, i1 %late, ptr %record) {
start:
  br i1 %early, label %fault, label %wait
fault:
  store i32 1, ptr %record
  br label %wait
wait:
  call void @warpway_barrier()
  br i1 %late, label %fault, label %end
end:
  ret void
}
; expect:
;   declare void @warpway_barrier() convergent
;   define void @meet(i1 %early, i1 %late, ptr %record) {
;   start:
;     %"reg2mem alloca point" = bitcast i32 0 to i32
;     br i1 %early, label %start.fault_crit_edge, label %start.wait_crit_edge
;   start.wait_crit_edge:
;     br label %wait
;   start.fault_crit_edge:
;     br label %copy
;   copy:
;     store i32 1, ptr %record, align 4
;     br label %wait
;   fault:
;     store i32 1, ptr %record, align 4
;     br label %wait
;   wait:
;     call void @warpway_barrier()
;     br i1 %late, label %wait.fault_crit_edge, label %end
;   wait.fault_crit_edge:
;     br label %fault
;   end:
;     ret void
;   }
