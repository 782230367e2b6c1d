; In groups of 8, each item stores `base` plus the position of the one opposite it.
declare i64 @warpway_global_id(i32)
declare i64 @warpway_local_id(i32)
declare void @warpway_barrier()
declare ptr @warpway_shared(i64, i64)
define void @k(ptr %out, i32 %unused, i32 %base) {
  %shared = call ptr @warpway_shared(i64 32, i64 4)
  %id = call i64 @warpway_global_id(i32 0)
  %local = call i64 @warpway_local_id(i32 0)
  %narrow = trunc i64 %id to i32
  %own = getelementptr i32, ptr %shared, i64 %local
  store i32 %narrow, ptr %own
  call void @warpway_barrier()
  %mirror = xor i64 %local, 7
  %other = getelementptr i32, ptr %shared, i64 %mirror
  %value = load i32, ptr %other
  %sum = add i32 %value, %base
  %to = getelementptr i32, ptr %out, i64 %id
  store i32 %sum, ptr %to
  ret void
}
