; pass: leave-together
; A kernel that cannot fault gets no flag and no further barrier, and neither does a fault after the last.
declare void @warpway_barrier()
declare void @warpway_unwind()
declare i64 @warpway_local_id(i32)

define void @kernel(i1 %bad) "warpway-kernel" {
  call void @warpway_barrier()
  br i1 %bad, label %fault, label %done
fault:
  call void @warpway_unwind()
  unreachable
done:
  ret void
}
; expect:
;   declare void @warpway_barrier()
;   declare void @warpway_unwind()
;   declare i64 @warpway_local_id(i32)
;   define void @kernel(i1 %bad) "warpway-kernel" {
;     br label %1
;   1:
;     call void @warpway_barrier()
;     br i1 %bad, label %fault, label %done
;   fault:
;     ret void
;   done:
;     ret void
;   }
