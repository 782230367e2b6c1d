; One block of shared memory serves all functions of a group, since each ends with a barrier.
declare ptr @warpway_shared(i64, i64)
define linkonce_odr ptr @warpway.scratch(i64 %bytes) alwaysinline {
  %block = call ptr @warpway_shared(i64 %bytes, i64 8)
  ret ptr %block
}
