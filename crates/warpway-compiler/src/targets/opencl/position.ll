; One position in the grid. Words that start with a dollar sign are filled in first.

define i64 @warpway_$NAME(i32 %dimension) {
  %x = call i64 @warpway.spirv.position.$NAME(i32 0)
  %y = call i64 @warpway.spirv.position.$NAME(i32 1)
  %z = call i64 @warpway.spirv.position.$NAME(i32 2)
  %is.x = icmp eq i32 %dimension, 0
  %is.y = icmp eq i32 %dimension, 1
  %is.z = icmp eq i32 %dimension, 2
  %from.z = select i1 %is.z, i64 %z, i64 $BEYOND
  %from.y = select i1 %is.y, i64 %y, i64 %from.z
  %picked = select i1 %is.x, i64 %x, i64 %from.y
  ret i64 %picked
}

declare i64 @warpway.spirv.position.$NAME(i32) memory(none) nounwind speculatable willreturn nosync
