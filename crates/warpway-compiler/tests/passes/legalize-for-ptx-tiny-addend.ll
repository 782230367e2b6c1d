; pass: legalize-for-ptx
define void @kernel(ptr %sum, ptr %out, float %x) "warpway-kernel" {
start:
  %old = atomicrmw fadd ptr %sum, float %x monotonic
  store float %old, ptr %out
  ret void
}
; expect:
;   define void @kernel(ptr %sum, ptr %out, float %x) "warpway-kernel" {
;   start:
;     %0 = bitcast float %x to i32
;     %1 = and i32 %0, 2147483647
;     %2 = icmp ult i32 %1, 228737632
;     br i1 %2, label %special, label %usual
;   special:
;     %3 = load atomic i32, ptr %sum monotonic, align 4
;     br label %retry
;   retry:
;     %4 = phi i32 [ %3, %special ], [ %15, %swap ]
;     %5 = lshr i32 %4, 0
;     %6 = bitcast i32 %5 to float
;     %7 = fadd float %6, %x
;     %8 = bitcast float %6 to i32
;     %9 = bitcast float %7 to i32
;     %10 = xor i32 %8, %9
;     %11 = shl i32 %10, 0
;     %12 = icmp eq i32 %11, 0
;     br i1 %12, label %18, label %swap
;   swap:
;     %13 = xor i32 %4, %11
;     %14 = cmpxchg ptr %sum, i32 %4, i32 %13 monotonic monotonic, align 4
;     %15 = extractvalue { i32, i1 } %14, 0
;     %16 = extractvalue { i32, i1 } %14, 1
;     br i1 %16, label %18, label %retry
;   usual:
;     %17 = atomicrmw fadd ptr %sum, float %x monotonic, align 4
;     br label %18
;   18:
;     %old = phi float [ %17, %usual ], [ %6, %swap ], [ %6, %retry ]
;     store float %old, ptr %out, align 4
;     ret void
;   }
