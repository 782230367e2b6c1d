; pass: fit-accesses, drop-dead-code
; A private word keeps its index, a shared byte is swapped in, and an unaligned global word is read in halves.
@tile = internal addrspace(3) global [64 x i8] poison
define void @kernel(ptr addrspace(1) %global, i64 %i) {
  %slot = alloca [32 x i8], align 4
  %word = load i32, ptr addrspace(1) %global, align 2
  %own = getelementptr i32, ptr %slot, i64 %i
  store i32 %word, ptr %own, align 4
  %byte = getelementptr i8, ptr addrspace(3) @tile, i64 %i
  store i8 7, ptr addrspace(3) %byte
  ret void
}
; expect:
;   @tile = internal addrspace(3) global [64 x i8] poison
;   define void @kernel(ptr addrspace(1) %global, i64 %i) {
;     %slot = alloca [32 x i8], align 4
;     %1 = load i16, ptr addrspace(1) %global, align 2
;     %2 = zext i16 %1 to i32
;     %3 = getelementptr i8, ptr addrspace(1) %global, i64 2
;     %4 = load i16, ptr addrspace(1) %3, align 2
;     %5 = zext i16 %4 to i32
;     %6 = shl i32 %5, 16
;     %word = or i32 %2, %6
;     %7 = trunc i64 %i to i32
;     %8 = call ptr @warpway.vulkan.private_element(ptr %slot, i32 %7)
;     store i32 %word, ptr %8, align 4
;     %byte = getelementptr i8, ptr addrspace(3) @tile, i64 %i
;     %9 = ptrtoint ptr addrspace(3) %byte to i64
;     %10 = and i64 %9, 3
;     %11 = sub i64 0, %10
;     %12 = trunc i64 %11 to i32
;     %13 = add i32 %7, %12
;     %14 = shl i64 %10, 3
;     %15 = trunc i64 %14 to i32
;     %16 = ashr i32 %13, 2
;     %17 = call ptr addrspace(3) @warpway.vulkan.shared_element(ptr addrspace(3) @tile, i32 %16)
;     %18 = load atomic i32, ptr addrspace(3) %17 monotonic, align 4
;     br label %retry
;   retry:
;     %19 = phi i32 [ %18, %0 ], [ %28, %retry ]
;     %20 = lshr i32 %19, %15
;     %21 = trunc i32 %20 to i8
;     %22 = xor i8 %21, 7
;     %23 = zext i8 %22 to i32
;     %24 = shl i32 %23, %15
;     %25 = xor i32 %19, %24
;     %26 = call ptr addrspace(3) @warpway.vulkan.shared_element(ptr addrspace(3) @tile, i32 %16)
;     %27 = cmpxchg ptr addrspace(3) %26, i32 %19, i32 %25 monotonic monotonic, align 4
;     %28 = extractvalue { i32, i1 } %27, 0
;     %29 = extractvalue { i32, i1 } %27, 1
;     br i1 %29, label %30, label %retry
;   30:
;     ret void
;   }
;   declare ptr @warpway.vulkan.private_element(ptr, i32)
;   declare ptr addrspace(3) @warpway.vulkan.shared_element(ptr addrspace(3), i32)
