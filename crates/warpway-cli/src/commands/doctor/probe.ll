; Gives each item three times its index.
declare i64 @warpway_global_id(i32)
define void @probe(ptr %out) {
  %index = call i64 @warpway_global_id(i32 0)
  %value = mul i64 %index, 3
  %at = getelementptr i64, ptr %out, i64 %index
  store i64 %value, ptr %at
  ret void
}
