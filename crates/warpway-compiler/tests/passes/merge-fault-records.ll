; pass: merge-fault-records
; %c records no word, so it keeps its own call.
declare ptr @__warpway_claim(i32)
declare void @__warpway_put_word(ptr, i64, i64)
define ptr @check(i32 %which, i64 %x, i64 %y) {
start:
  switch i32 %which, label %c [ i32 0, label %a  i32 1, label %b ]
a:
  %r = call ptr @__warpway_claim(i32 1)
  call void @__warpway_put_word(ptr %r, i64 0, i64 %x)
  br label %leave
b:
  %s = call ptr @__warpway_claim(i32 2)
  call void @__warpway_put_word(ptr %s, i64 0, i64 %y)
  br label %leave
c:
  %t = call ptr @__warpway_claim(i32 3)
  br label %leave
leave:
  %record = phi ptr [ %r, %a ], [ %s, %b ], [ %t, %c ]
  ret ptr %record
}
; expect:
;   declare ptr @__warpway_claim(i32)
;   declare void @__warpway_put_word(ptr, i64, i64)
;   define ptr @check(i32 %which, i64 %x, i64 %y) {
;   start:
;     switch i32 %which, label %c [
;       i32 0, label %a
;       i32 1, label %b
;     ]
;   a:
;     br label %record1
;   b:
;     br label %record1
;   c:
;     %t = call ptr @__warpway_claim(i32 3)
;     br label %leave
;   record1:
;     %0 = phi i32 [ 1, %a ], [ 2, %b ]
;     %1 = phi i64 [ 0, %a ], [ 0, %b ]
;     %2 = phi i64 [ %x, %a ], [ %y, %b ]
;     %3 = call ptr @__warpway_claim(i32 %0)
;     call void @__warpway_put_word(ptr %3, i64 %1, i64 %2)
;     br label %leave
;   leave:
;     %record = phi ptr [ %t, %c ], [ %3, %record1 ]
;     ret ptr %record
;   }
