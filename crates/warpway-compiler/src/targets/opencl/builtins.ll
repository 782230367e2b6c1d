; SPIR-V's builtins. Those for positions are made from `position.ll`.

define i32 @warpway_worker() {
  %x = call i64 @warpway.spirv.position.global_id(i32 0)
  %y = call i64 @warpway.spirv.position.global_id(i32 1)
  %row = shl i64 %y, 12
  %sum = add i64 %x, %row
  %number = trunc i64 %sum to i32
  %spread = mul i32 %number, -1640531527
  ret i32 %spread
}

define void @warpway_opaque(ptr %pointer) {
  call void @warpway.spirv.opaque(ptr %pointer)
  ret void
}

declare void @warpway.spirv.opaque(ptr) nounwind
