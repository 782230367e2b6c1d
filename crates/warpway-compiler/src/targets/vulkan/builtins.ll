; Vulkan's builtins. A grid may take several dispatches, so the first group of this one and the number of all groups
; are the first six words of the arguments.

define internal i64 @warpway.vulkan.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 %beyond) {
  %is.x = icmp eq i32 %dimension, 0
  %is.y = icmp eq i32 %dimension, 1
  %is.z = icmp eq i32 %dimension, 2
  %from.z = select i1 %is.z, i32 %z, i32 %beyond
  %from.y = select i1 %is.y, i32 %y, i32 %from.z
  %picked = select i1 %is.x, i32 %x, i32 %from.y
  %wide = zext i32 %picked to i64
  ret i64 %wide
}

define i64 @warpway_local_id(i32 %dimension) {
  %x = call i32 @warpway.vulkan.local_id(i32 0)
  %y = call i32 @warpway.vulkan.local_id(i32 1)
  %z = call i32 @warpway.vulkan.local_id(i32 2)
  %picked = call i64 @warpway.vulkan.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %picked
}

define i64 @warpway_group_size(i32 %dimension) {
  %x = call i32 @warpway.vulkan.group_size(i32 0)
  %y = call i32 @warpway.vulkan.group_size(i32 1)
  %z = call i32 @warpway.vulkan.group_size(i32 2)
  %picked = call i64 @warpway.vulkan.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 1)
  ret i64 %picked
}

define internal i32 @warpway.vulkan.group(i32 %axis) {
  %offset = shl i32 %axis, 2
  %pushed = call i32 @warpway.vulkan.word(i32 %offset)
  %whole = call i32 @warpway.vulkan.is_whole_grid()
  %is.part = icmp eq i32 %whole, 0
  %first = select i1 %is.part, i32 %pushed, i32 0
  %own = call i32 @warpway.vulkan.group_id(i32 %axis)
  %group = add i32 %first, %own
  ret i32 %group
}

define i64 @warpway_group_id(i32 %dimension) {
  %x = call i32 @warpway.vulkan.group(i32 0)
  %y = call i32 @warpway.vulkan.group(i32 1)
  %z = call i32 @warpway.vulkan.group(i32 2)
  %picked = call i64 @warpway.vulkan.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %picked
}

define i64 @warpway_group_count(i32 %dimension) {
  %x = call i32 @warpway.vulkan.word(i32 12)
  %y = call i32 @warpway.vulkan.word(i32 16)
  %z = call i32 @warpway.vulkan.word(i32 20)
  %picked = call i64 @warpway.vulkan.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 1)
  ret i64 %picked
}

define i64 @warpway_global_id(i32 %dimension) {
  %group = call i64 @warpway_group_id(i32 %dimension)
  %size = call i64 @warpway_group_size(i32 %dimension)
  %own = call i64 @warpway_local_id(i32 %dimension)
  %first = mul nuw i64 %group, %size
  %position = add nuw i64 %first, %own
  ret i64 %position
}

define i32 @warpway_worker() {
  %x = call i64 @warpway_global_id(i32 0)
  %y = call i64 @warpway_global_id(i32 1)
  %row = shl i64 %y, 12
  %sum = add i64 %x, %row
  %number = trunc i64 %sum to i32
  %spread = mul i32 %number, -1640531527
  ret i32 %spread
}

; The call is removed once the optimiser has run.
define void @warpway_opaque(ptr %pointer) {
  call void @warpway.vulkan.opaque(ptr %pointer)
  ret void
}

declare range(i32 0, 1024) i32 @warpway.vulkan.local_id(i32) memory(none) nounwind speculatable willreturn nosync
declare range(i32 1, 1025) i32 @warpway.vulkan.group_size(i32) memory(none) nounwind speculatable willreturn nosync
declare i32 @warpway.vulkan.group_id(i32) memory(none) nounwind speculatable willreturn nosync
declare i32 @warpway.vulkan.is_whole_grid() memory(none) nounwind speculatable willreturn nosync
declare i32 @warpway.vulkan.word(i32) memory(none) nounwind speculatable willreturn nosync
declare void @warpway.vulkan.opaque(ptr) nounwind
