; pass: leave-together
; With no barrier ahead, a ballot before the loop is all that it takes.
declare i32 @warpway_subgroup_shuffle(i32, i32) convergent
declare void @warpway_unwind()

define void @kernel(i1 %bad) "warpway-kernel" {
start:
  br i1 %bad, label %fault, label %before
fault:
  call void @warpway_unwind()
  unreachable
before:
  br label %round
round:
  %number = phi i32 [ 0, %before ], [ %next, %round ]
  %got = call i32 @warpway_subgroup_shuffle(i32 1, i32 %number)
  %next = add i32 %number, 1
  %ended = icmp eq i32 %next, 5
  br i1 %ended, label %done, label %round
done:
  ret void
}
; expect:
;   declare i32 @warpway_subgroup_shuffle(i32, i32) convergent
;   declare void @warpway_unwind()
;   define void @kernel(i1 %bad) "warpway-kernel" {
;   start:
;     %next1 = alloca i32, align 4
;     %turn = alloca i32, align 4, !warpway-uniform !1
;     store i32 0, ptr %turn, align 4
;     store i32 0, ptr %next1, align 4
;     br i1 %bad, label %fault, label %before
;   fault:
;     %0 = load i32, ptr %next1, align 4
;     switch i32 %0, label %faulted [
;     ]
;   before:
;     br label %1
;   faulted:
;     br label %1
;   1:
;     %2 = phi i32 [ 0, %before ], [ 1, %faulted ]
;     %3 = call i32 @warpway_subgroup_ballot(i32 %2)
;     %4 = icmp ne i32 %3, 0
;     br i1 %4, label %leave, label %5
;   5:
;     br label %round
;   round:
;     %number = phi i32 [ 0, %5 ], [ %next, %round ]
;     %got = call i32 @warpway_subgroup_shuffle(i32 1, i32 %number)
;     %next = add i32 %number, 1
;     %ended = icmp eq i32 %next, 5
;     br i1 %ended, label %done, label %round
;   done:
;     ret void
;   leave:
;     ret void
;   }
;   declare i32 @warpway_subgroup_ballot(i32) convergent
;   !llvm.module.flags = !{!0}
;   !0 = !{i32 1, !"warpway took subgroup vote", i32 1}
;   !1 = !{}
