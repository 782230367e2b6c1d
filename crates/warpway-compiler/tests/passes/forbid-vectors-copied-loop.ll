; pass: forbid-vectors
; The runtime would copy the loop for each side of the choice.
declare i64 @warpway.spirv.position.local_id(i32) memory(none)
define i64 @kernel(i64 %a, i1 %again) "warpway-kernel" {
start:
  %id = call i64 @warpway.spirv.position.local_id(i32 0)
  %is.odd = trunc i64 %id to i1
  br label %loop
loop:
  %value = phi i64 [ %a, %start ], [ %next, %loop ]
  %factor = select i1 %is.odd, i64 3, i64 %value
  %next = mul i64 %value, %factor
  br i1 %again, label %loop, label %end
end:
  ret i64 %next
}
; expect:
;   declare i64 @warpway.spirv.position.local_id(i32) memory(none)
;   define i64 @kernel(i64 %a, i1 %again) "warpway-kernel" "warpway-vector-hint" {
;   start:
;     %id = call i64 @warpway.spirv.position.local_id(i32 0)
;     %is.odd = trunc i64 %id to i1
;     br label %loop
;   loop:
;     %value = phi i64 [ %a, %start ], [ %next, %loop ]
;     %factor = select i1 %is.odd, i64 3, i64 %value
;     %next = mul i64 %value, %factor
;     br i1 %again, label %loop, label %end
;   end:
;     ret i64 %next
;   }
