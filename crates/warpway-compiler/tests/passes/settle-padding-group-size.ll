; pass: settle-padding
; The count of groups would show the added items.
declare i1 @warpway_may_pad()
declare i64 @warpway_group_count(i32)
define i64 @kernel() "warpway-kernel" {
  %is.padded = call i1 @warpway_may_pad()
  %id = call i64 @warpway_group_count(i32 0)
  %result = select i1 %is.padded, i64 %id, i64 0
  ret i64 %result
}
; expect:
;   declare i1 @warpway_may_pad()
;   declare i64 @warpway_group_count(i32)
;   define i64 @kernel() "warpway-exact-grid" "warpway-kernel" {
;     %id = call i64 @warpway_group_count(i32 0)
;     %result = select i1 false, i64 %id, i64 0
;     ret i64 %result
;   }
