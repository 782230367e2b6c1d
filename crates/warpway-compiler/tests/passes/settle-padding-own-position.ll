; pass: settle-padding
; A kernel that knows only its place in the grid cannot tell that items were added.
declare i1 @warpway_may_pad()
declare i64 @warpway_global_id(i32)
define i64 @kernel() "warpway-kernel" {
  %is.padded = call i1 @warpway_may_pad()
  %id = call i64 @warpway_global_id(i32 0)
  %result = select i1 %is.padded, i64 %id, i64 0
  ret i64 %result
}
; expect:
;   declare i1 @warpway_may_pad()
;   declare i64 @warpway_global_id(i32)
;   define i64 @kernel() "warpway-kernel" {
;     %id = call i64 @warpway_global_id(i32 0)
;     %result = select i1 true, i64 %id, i64 0
;     ret i64 %result
;   }
