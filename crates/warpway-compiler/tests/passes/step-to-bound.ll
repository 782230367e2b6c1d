; pass: step-to-bound
; The first loop is `step_by`'s. The second may be entered with no rounds to go, and stays.
declare void @use(i64, i1)

define void @stepping(i64 %start, i64 %end, i64 %step) {
entry:
  %some = icmp ult i64 %start, %end
  br i1 %some, label %count, label %done
count:
  %distance = sub i64 %end, %start
  %whole = udiv i64 %distance, %step
  %rest = urem i64 %distance, %step
  %has.rest = icmp ne i64 %rest, 0
  %carry = zext i1 %has.rest to i64
  %rounds = add i64 %whole, %carry
  br label %round
round:
  %i = phi i64 [ %start, %count ], [ %next, %round ]
  %left = phi i64 [ %rounds, %count ], [ %fewer, %round ]
  %fits = icmp ult i64 %i, %end
  call void @use(i64 %i, i1 %fits)
  %next = add i64 %i, %step
  %fewer = add i64 %left, -1
  %ended = icmp eq i64 %fewer, 0
  br i1 %ended, label %done, label %round
done:
  ret void
}

define void @unguarded(i64 %end) {
entry:
  %whole = lshr i64 %end, 5
  %rest = and i64 %end, 31
  %has.rest = icmp ne i64 %rest, 0
  %carry = zext i1 %has.rest to i64
  %rounds = add i64 %whole, %carry
  br label %round
round:
  %i = phi i64 [ 0, %entry ], [ %next, %round ]
  %left = phi i64 [ %rounds, %entry ], [ %fewer, %round ]
  %fits = icmp ult i64 %i, %end
  call void @use(i64 %i, i1 %fits)
  %next = add i64 %i, 32
  %fewer = add i64 %left, -1
  %ended = icmp eq i64 %fewer, 0
  br i1 %ended, label %done, label %round
done:
  ret void
}
; expect:
;   declare void @use(i64, i1)
;   define void @stepping(i64 %start, i64 %end, i64 %step) {
;   entry:
;     %some = icmp ult i64 %start, %end
;     br i1 %some, label %count, label %done
;   count:
;     %0 = call i64 @llvm.usub.sat.i64(i64 %end, i64 %step)
;     br label %round
;   round:
;     %i = phi i64 [ %start, %count ], [ %next, %round ]
;     call void @use(i64 %i, i1 true)
;     %next = add i64 %i, %step
;     %1 = icmp uge i64 %i, %0
;     br i1 %1, label %done, label %round
;   done:
;     ret void
;   }
;   define void @unguarded(i64 %end) {
;   entry:
;     %whole = lshr i64 %end, 5
;     %rest = and i64 %end, 31
;     %has.rest = icmp ne i64 %rest, 0
;     %carry = zext i1 %has.rest to i64
;     %rounds = add i64 %whole, %carry
;     br label %round
;   round:
;     %i = phi i64 [ 0, %entry ], [ %next, %round ]
;     %left = phi i64 [ %rounds, %entry ], [ %fewer, %round ]
;     %fits = icmp ult i64 %i, %end
;     call void @use(i64 %i, i1 %fits)
;     %next = add i64 %i, 32
;     %fewer = add i64 %left, -1
;     %ended = icmp eq i64 %fewer, 0
;     br i1 %ended, label %done, label %round
;   done:
;     ret void
;   }
;   !llvm.module.flags = !{!0}
;   !0 = !{i32 1, !"warpway took stepped loop", i32 1}
