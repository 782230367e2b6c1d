; pass: bound-positions
; A dimension that is not a constant gets only the bound of the whole group.
declare i64 @warpway_group_size(i32)
declare i64 @warpway_local_id(i32)
declare void @use(i64, i64, i64, i64, i64)
define void @k(i32 %any) "warpway-kernel" "warpway-group-limit"="32" "warpway-group-shape"="[8,4,1]" {
  %height = call i64 @warpway_group_size(i32 1)
  %size = call i64 @warpway_group_size(i32 %any)
  %x = call i64 @warpway_local_id(i32 0)
  %z = call i64 @warpway_local_id(i32 2)
  %id = call i64 @warpway_local_id(i32 %any)
  call void @use(i64 %height, i64 %size, i64 %x, i64 %z, i64 %id)
  ret void
}
; expect:
;   declare i64 @warpway_group_size(i32)
;   declare i64 @warpway_local_id(i32)
;   declare void @use(i64, i64, i64, i64, i64)
;   define void @k(i32 %any) "warpway-group-limit"="32" "warpway-group-shape"="[8,4,1]" "warpway-kernel" {
;     %size = call range(i64 1, 33) i64 @warpway_group_size(i32 %any)
;     %x = call range(i64 0, 8) i64 @warpway_local_id(i32 0)
;     %id = call range(i64 0, 32) i64 @warpway_local_id(i32 %any)
;     call void @use(i64 4, i64 %size, i64 %x, i64 0, i64 %id)
;     ret void
;   }
