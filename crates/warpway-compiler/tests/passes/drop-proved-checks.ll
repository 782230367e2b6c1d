; pass: drop-proved-checks
; The distance halves from 8, so in a group of 16 the first check holds. The length could be anything.
declare i64 @warpway_local_id(i32)
declare void @warpway_fault(i32)
define void @kernel(i64 %length) "warpway-kernel" "warpway-group-shape"="[16,1,1]" {
start:
  %me = call i64 @warpway_local_id(i32 0)
  br label %round
round:
  %distance = phi i64 [ 8, %start ], [ %half, %next ]
  %has.partner = icmp ult i64 %me, %distance
  br i1 %has.partner, label %first, label %next
first:
  %partner = add i64 %me, %distance
  %in.group = icmp ult i64 %partner, 16
  br i1 %in.group, label %second, label %past.group
second:
  %in.buffer = icmp ult i64 %partner, %length
  br i1 %in.buffer, label %next, label %past.buffer
next:
  %half = lshr i64 %distance, 1
  %is.over = icmp eq i64 %half, 0
  br i1 %is.over, label %done, label %round
past.group:
  call void @warpway_fault(i32 1)
  unreachable
past.buffer:
  call void @warpway_fault(i32 2)
  unreachable
done:
  ret void
}
; expect:
;   declare i64 @warpway_local_id(i32)
;   declare void @warpway_fault(i32)
;   define void @kernel(i64 %length) "warpway-group-shape"="[16,1,1]" "warpway-kernel" {
;   start:
;     %me = call i64 @warpway_local_id(i32 0)
;     br label %round
;   round:
;     %distance = phi i64 [ 8, %start ], [ %half, %next ]
;     %has.partner = icmp ult i64 %me, %distance
;     br i1 %has.partner, label %first, label %next
;   first:
;     %partner = add i64 %me, %distance
;     %in.buffer = icmp ult i64 %partner, %length
;     br i1 %in.buffer, label %next, label %past.buffer
;   next:
;     %half = lshr i64 %distance, 1
;     %is.over = icmp eq i64 %half, 0
;     br i1 %is.over, label %done, label %round
;   past.buffer:
;     call void @warpway_fault(i32 2)
;     unreachable
;   done:
;     ret void
;   }
