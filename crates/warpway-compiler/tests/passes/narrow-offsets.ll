; pass: narrow-offsets
; %cell adds to the offset of %row. %back may go backwards, so it keeps 64 bits.
define void @kernel(ptr addrspace(1) %global, i64 %y, i64 %x) {
  %buffer = addrspacecast ptr addrspace(1) %global to ptr
  %row = getelementptr inbounds nuw [16 x float], ptr %buffer, i64 %y
  %cell = getelementptr inbounds nuw float, ptr %row, i64 %x
  %back = getelementptr inbounds float, ptr %buffer, i64 %x
  store ptr %back, ptr %cell
  ret void
}
; expect:
;   define void @kernel(ptr addrspace(1) %global, i64 %y, i64 %x) {
;     %buffer = addrspacecast ptr addrspace(1) %global to ptr
;     %1 = trunc i64 %y to i32
;     %2 = mul i32 %1, 64
;     %3 = mul i64 %y, 64
;     %4 = call i32 @warpway.vulkan.has_small_buffers()
;     %5 = icmp ne i32 %4, 0
;     %6 = zext i32 %2 to i64
;     %7 = select i1 %5, i64 %6, i64 %3
;     %row = getelementptr i8, ptr %buffer, i64 %7
;     %8 = trunc i64 %x to i32
;     %9 = mul i32 %8, 4
;     %10 = add i32 %9, %2
;     %11 = mul i64 %x, 4
;     %12 = add i64 %11, %3
;     %13 = call i32 @warpway.vulkan.has_small_buffers()
;     %14 = icmp ne i32 %13, 0
;     %15 = zext i32 %10 to i64
;     %16 = select i1 %14, i64 %15, i64 %12
;     %cell = getelementptr i8, ptr %buffer, i64 %16
;     %back = getelementptr inbounds float, ptr %buffer, i64 %x
;     store ptr %back, ptr %cell, align 8
;     ret void
;   }
;   declare i32 @warpway.vulkan.has_small_buffers() nosync nounwind speculatable willreturn memory(none)
