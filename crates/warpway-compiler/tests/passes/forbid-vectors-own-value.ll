; pass: forbid-vectors
; One way gives the position, so the runtime sees that lanes differ.
declare i64 @warpway.spirv.position.local_id(i32) memory(none)
define i64 @kernel(i64 %a, i1 %again) "warpway-kernel" {
start:
  %id = call i64 @warpway.spirv.position.local_id(i32 0)
  %is.odd = trunc i64 %id to i1
  br i1 %is.odd, label %left, label %right
left:
  br i1 %again, label %left, label %join
right:
  br i1 %again, label %right, label %join
join:
  %result = phi i64 [ %a, %left ], [ %id, %right ]
  ret i64 %result
}
; expect:
;   declare i64 @warpway.spirv.position.local_id(i32) memory(none)
;   define i64 @kernel(i64 %a, i1 %again) "warpway-kernel" {
;   start:
;     %id = call i64 @warpway.spirv.position.local_id(i32 0)
;     %is.odd = trunc i64 %id to i1
;     br i1 %is.odd, label %left, label %right
;   left:
;     br i1 %again, label %left, label %join
;   right:
;     br i1 %again, label %right, label %join
;   join:
;     %result = phi i64 [ %a, %left ], [ %id, %right ]
;     ret i64 %result
;   }
