; pass: leave-together
; The item that faults never learns whether the loop runs, so a barrier goes before that branch.
declare void @warpway_barrier()
declare void @warpway_unwind()
declare i64 @warpway_local_id(i32)

define void @kernel(ptr %count, i1 %bad) "warpway-kernel" {
start:
  br i1 %bad, label %fault, label %read
fault:
  call void @warpway_unwind()
  unreachable
read:
  %runs = load i1, ptr %count
  br i1 %runs, label %wait, label %done
wait:
  call void @warpway_barrier()
  br label %done
done:
  ret void
}
; expect:
;   @warpway.shared.flags = internal addrspace(3) global [8 x i8] poison, align 8
;   declare void @warpway_barrier() convergent
;   declare void @warpway_unwind()
;   declare i64 @warpway_local_id(i32)
;   define void @kernel(ptr %count, i1 %bad) "warpway-kernel" {
;   start:
;     %next = alloca i32, align 4
;     %turn = alloca i32, align 4, !warpway-uniform !1
;     %spilled = alloca i1, align 1, !warpway-uniform !1
;     store i32 0, ptr %turn, align 4
;     %0 = call i64 @warpway_local_id(i32 2)
;     %1 = call i64 @warpway_group_size(i32 1)
;     %2 = mul i64 %0, %1
;     %3 = call i64 @warpway_local_id(i32 1)
;     %4 = add i64 %2, %3
;     %5 = call i64 @warpway_group_size(i32 0)
;     %6 = mul i64 %4, %5
;     %7 = call i64 @warpway_local_id(i32 0)
;     %8 = add i64 %6, %7
;     %9 = icmp eq i64 %8, 0
;     br i1 %9, label %then, label %11
;   then:
;     %10 = call ptr @warpway.shared.flags.address()
;     store i64 0, ptr %10, align 8
;     br label %11
;   11:
;     br label %12
;   12:
;     call void @warpway_barrier()
;     store i32 0, ptr %next, align 4
;     br i1 %bad, label %fault, label %read
;   fault:
;     %13 = load i32, ptr %next, align 4
;     switch i32 %13, label %faulted [
;     ]
;   read:
;     %runs = load i1, ptr %count, align 1
;     store i1 %runs, ptr %spilled, align 1
;     br label %17
;   faulted:
;     %14 = call ptr @warpway.shared.flags.address()
;     %15 = load i32, ptr %turn, align 4
;     %16 = getelementptr i8, ptr %14, i32 %15
;     call void @warpway.signal(ptr %16, i32 1)
;     br label %17
;   17:
;     call void @warpway_barrier()
;     %18 = load i32, ptr %turn, align 4
;     %19 = call ptr @warpway.shared.flags.address()
;     %20 = getelementptr i8, ptr %19, i32 %18
;     %21 = load i32, ptr %20, align 4
;     %22 = xor i32 %18, 4
;     store i32 %22, ptr %turn, align 4
;     %23 = icmp ne i32 %21, 0
;     br i1 %23, label %leave, label %24
;   24:
;     %25 = load i1, ptr %spilled, align 1
;     br i1 %25, label %wait, label %done
;   wait:
;     br label %26
;   26:
;     call void @warpway_barrier()
;     br label %done
;   done:
;     ret void
;   leave:
;     ret void
;   }
;   declare i64 @warpway_group_size(i32)
;   define internal ptr @warpway.shared.flags.address() noinline "warpway-accessor" {
;   start:
;     ret ptr addrspacecast (ptr addrspace(3) @warpway.shared.flags to ptr)
;   }
;   define internal void @warpway.signal(ptr %word, i32 %bits) alwaysinline "no-builtins" {
;     %1 = atomicrmw or ptr %word, i32 %bits monotonic, align 4
;     ret void
;   }
;   !llvm.module.flags = !{!0}
;   !0 = !{i32 1, !"warpway took vote", i32 1}
;   !1 = !{}
