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
