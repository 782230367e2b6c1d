; pass: share-functions
; %x outlives the first call, and the first result the second.
define internal i32 @twice(i32 %n) {
  %sum = add i32 %n, %n
  ret i32 %sum
}
define void @kernel(ptr addrspace(1) %out) "warpway-kernel" {
start:
  %x = load i32, ptr addrspace(1) %out
  %a = call i32 @twice(i32 3)
  %b = call i32 @twice(i32 %x)
  %both = add i32 %a, %b
  store i32 %both, ptr addrspace(1) %out
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"warpway-force-paths", i32 1}
; expect:
;   define void @kernel(ptr addrspace(1) %out) "warpway-kernel" {
;   start:
;     %0 = alloca i32, align 8
;     %1 = alloca i32, align 8
;     %2 = alloca i32, align 8
;     %3 = alloca i32, align 8
;     %4 = alloca i32, align 8
;     store volatile i32 0, ptr %4, align 8
;     br label %dispatch
;   5:
;     %x = load i32, ptr addrspace(1) %out, align 4
;     store volatile i32 %x, ptr %2, align 4
;     store volatile i32 3, ptr %3, align 8
;     store volatile i32 2, ptr %0, align 8
;     store volatile i32 1, ptr %4, align 8
;     br label %dispatch
;   6:
;     %7 = load volatile i32, ptr %3, align 8
;     store volatile i32 %7, ptr %1, align 4
;     %8 = load volatile i32, ptr %2, align 4
;     store volatile i32 %8, ptr %3, align 8
;     store volatile i32 3, ptr %0, align 8
;     store volatile i32 1, ptr %4, align 8
;     br label %dispatch
;   9:
;     %10 = load volatile i32, ptr %3, align 8
;     %11 = load volatile i32, ptr %1, align 4
;     %both = add i32 %11, %10
;     store i32 %both, ptr addrspace(1) %out, align 4
;     ret void
;   dispatch:
;     %12 = load volatile i32, ptr %4, align 8
;     switch i32 %12, label %5 [
;       i32 2, label %6
;       i32 3, label %9
;       i32 1, label %13
;     ]
;   13:
;     %14 = load volatile i32, ptr %3, align 8
;     %15 = load volatile i32, ptr %0, align 8
;     %sum = add i32 %14, %14
;     store volatile i32 %sum, ptr %3, align 8
;     store volatile i32 %15, ptr %4, align 8
;     br label %dispatch
;   }
;   !llvm.module.flags = !{!0, !1}
;   !0 = !{i32 1, !"warpway-force-paths", i32 1}
;   !1 = !{i32 1, !"warpway took shared functions", i32 1}
