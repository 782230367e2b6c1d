; pass: uniformity
; Every item comes to the barrier, but each in another round of the loop that holds it.
declare void @warpway_barrier()
declare i64 @warpway_local_id(i32)

define void @kernel(i1 %again) "warpway-kernel" {
start:
  %id = call i64 @warpway_local_id(i32 0)
  br label %head
head:
  %bits = phi i64 [ %id, %start ], [ %rest, %latch ]
  %is.odd = trunc i64 %bits to i1
  br i1 %is.odd, label %latch, label %wait
wait:
  call void @warpway_barrier()
  br i1 %again, label %latch, label %done
latch:
  %rest = lshr i64 %bits, 1
  br label %head
done:
  ret void
}
; expect:
;   declare void @warpway_barrier()
;   declare i64 @warpway_local_id(i32)
;   define void @kernel(i1 %again) "warpway-kernel" {
;   start:
;     %id = call i64 @warpway_local_id(i32 0)
;     br label %head
;   head:
;     %bits = phi i64 [ %id, %start ], [ %rest, %latch ]
;     %is.odd = trunc i64 %bits to i1
;     br i1 %is.odd, label %latch, label %wait
;   wait:
;     call void @warpway_barrier()
;     br i1 %again, label %latch, label %done
;   latch:
;     %rest = lshr i64 %bits, 1
;     br label %head
;   done:
;     ret void
;   }
;   uniform: 
;   collectives are uniform: false
