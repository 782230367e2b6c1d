; Metal's builtins. Those for positions are made from `position.ll`.

define i32 @warpway_worker() {
  %x = call i32 @warpway.air.thread_position_in_grid.0()
  %y = call i32 @warpway.air.thread_position_in_grid.1()
  %z = call i32 @warpway.air.thread_position_in_grid.2()
  %plane = mul i32 %z, 4099
  %row = add i32 %plane, %y
  %first = mul i32 %row, 65599
  %number = add i32 %first, %x
  %spread = mul i32 %number, -1640531527
  ret i32 %spread
}

; Orders device memory (1) and threadgroup memory (2), within the threadgroup (1).
define void @warpway_barrier() convergent {
  call void @air.wg.barrier(i32 3, i32 1)
  ret void
}

; A subgroup is a SIMD-group. An item that asks for a lane that its subgroup lacks gets its own value.
define i32 @warpway_subgroup_shuffle(i32 %value, i32 %wanted) convergent {
  %width = call i32 @warpway.air.threads_per_threadgroup.0()
  %height = call i32 @warpway.air.threads_per_threadgroup.1()
  %depth = call i32 @warpway.air.threads_per_threadgroup.2()
  %area = mul i32 %width, %height
  %items = mul i32 %area, %depth
  %item = call i32 @warpway.air.thread_index_in_threadgroup()
  %first = and i32 %item, -32
  %left = sub i32 %items, %first
  %lanes = call i32 @llvm.umin.i32(i32 %left, i32 32)
  %exists = icmp ult i32 %wanted, %lanes
  %own = and i32 %item, 31
  %source = select i1 %exists, i32 %wanted, i32 %own
  %lane = trunc i32 %source to i16
  %got = call i32 @air.simd_shuffle.u.i32(i32 %value, i16 %lane)
  ret i32 %got
}

define i32 @warpway_subgroup_ballot(i32 %vote) convergent {
  %yes = icmp ne i32 %vote, 0
  %votes = call i64 @air.simd_ballot.i64(i1 %yes)
  %low = trunc i64 %votes to i32
  ret i32 %low
}

; The call is removed once the optimiser has run.
define void @warpway_opaque(ptr %pointer) {
  call void @warpway.air.opaque(ptr %pointer)
  ret void
}

declare void @air.wg.barrier(i32, i32) convergent nounwind willreturn
declare i32 @air.simd_shuffle.u.i32(i32, i16) convergent nounwind willreturn
declare i64 @air.simd_ballot.i64(i1) convergent nounwind willreturn
declare i32 @warpway.air.thread_index_in_threadgroup() memory(none) nounwind speculatable willreturn nosync
declare void @warpway.air.opaque(ptr) nounwind
