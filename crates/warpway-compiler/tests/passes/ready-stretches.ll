; pass: ready-stretches
; Each shuffle gets a constant lane.
declare i32 @warpway_subgroup_shuffle(i32, i32) convergent

define void @kernel(ptr %out, i32 %first) "warpway-kernel" {
start:
  br label %round
round:
  %number = phi i32 [ 0, %start ], [ %next, %round ]
  %value = phi i32 [ %first, %start ], [ %got, %round ]
  %lane = shl i32 1, %number
  %got = call i32 @warpway_subgroup_shuffle(i32 %value, i32 %lane)
  %next = add i32 %number, 1
  %ended = icmp eq i32 %next, 3
  br i1 %ended, label %done, label %round
done:
  store i32 %got, ptr %out
  ret void
}
; expect:
;   declare i32 @warpway_subgroup_shuffle(i32, i32) convergent
;   define void @kernel(ptr %out, i32 %first) "warpway-kernel" {
;   start:
;     %got = call i32 @warpway_subgroup_shuffle(i32 %first, i32 1)
;     %got.1 = call i32 @warpway_subgroup_shuffle(i32 %got, i32 2)
;     %got.2 = call i32 @warpway_subgroup_shuffle(i32 %got.1, i32 4)
;     store i32 %got.2, ptr %out, align 4
;     ret void
;   }
