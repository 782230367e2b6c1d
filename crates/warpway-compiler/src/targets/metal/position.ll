; One position in the grid. Words that start with a dollar sign are filled in first.

define i64 @warpway_$NAME(i32 %dimension) {
  %x = call i32 @warpway.air.$AIR.0()
  %y = call i32 @warpway.air.$AIR.1()
  %z = call i32 @warpway.air.$AIR.2()
  %is.x = icmp eq i32 %dimension, 0
  %is.y = icmp eq i32 %dimension, 1
  %is.z = icmp eq i32 %dimension, 2
  %from.z = select i1 %is.z, i32 %z, i32 $BEYOND
  %from.y = select i1 %is.y, i32 %y, i32 %from.z
  %picked = select i1 %is.x, i32 %x, i32 %from.y
  %wide = zext i32 %picked to i64
  ret i64 %wide
}

declare i32 @warpway.air.$AIR.0() memory(none) nounwind speculatable willreturn nosync
declare i32 @warpway.air.$AIR.1() memory(none) nounwind speculatable willreturn nosync
declare i32 @warpway.air.$AIR.2() memory(none) nounwind speculatable willreturn nosync

