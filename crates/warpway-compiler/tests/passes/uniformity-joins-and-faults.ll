; pass: uniformity
; A divergent branch taints the phi at its join, but one that only leads to a fault decides nothing.
declare void @warpway_barrier()
declare void @warpway_unwind()
declare i64 @warpway_local_id(i32)

define void @kernel(ptr %counts) "warpway-kernel" {
start:
  %id = call i64 @warpway_local_id(i32 0)
  %bad = icmp eq i64 %id, 99
  br i1 %bad, label %fault, label %loop
fault:
  call void @warpway_unwind()
  unreachable
loop:
  %round = phi i64 [ 0, %start ], [ %next, %join ]
  %first = icmp eq i64 %id, 0
  br i1 %first, label %only, label %join
only:
  br label %join
join:
  %chosen = phi i64 [ 1, %only ], [ 2, %loop ]
  call void @warpway_barrier()
  %limit = load i64, ptr %counts
  %next = add i64 %round, 1
  %more = icmp ult i64 %next, %limit
  br i1 %more, label %loop, label %done
done:
  ret void
}
; expect:
;   declare void @warpway_barrier()
;   declare void @warpway_unwind()
;   declare i64 @warpway_local_id(i32)
;   define void @kernel(ptr %counts) "warpway-kernel" {
;   start:
;     %id = call i64 @warpway_local_id(i32 0)
;     %bad = icmp eq i64 %id, 99
;     br i1 %bad, label %fault, label %loop
;   fault:
;     call void @warpway_unwind()
;     unreachable
;   loop:
;     %round = phi i64 [ 0, %start ], [ %next, %join ]
;     %first = icmp eq i64 %id, 0
;     br i1 %first, label %only, label %join
;   only:
;     br label %join
;   join:
;     %chosen = phi i64 [ 1, %only ], [ 2, %loop ]
;     call void @warpway_barrier()
;     %limit = load i64, ptr %counts, align 4
;     %next = add i64 %round, 1
;     %more = icmp ult i64 %next, %limit
;     br i1 %more, label %loop, label %done
;   done:
;     ret void
;   }
;   uniform: round limit next more
;   collectives are uniform: true
