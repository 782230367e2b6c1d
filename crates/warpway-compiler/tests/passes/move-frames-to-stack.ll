; pass: move-frames-to-stack
; The parameter and the result are needed after the call, so the frame holds them, and not `%less`.
define internal i64 @sum(i64 %n) {
start:
  %done = icmp eq i64 %n, 0
  br i1 %done, label %zero, label %more
zero:
  ret i64 0
more:
  %less = sub i64 %n, 1
  %rest = call i64 @sum(i64 %less)
  %total = add i64 %rest, %n
  ret i64 %total
}
define void @kernel(i64 %n) "warpway-kernel" {
start:
  %total = call i64 @sum(i64 %n)
  ret void
}
; expect:
;   @warpway.text = private constant [66 x i8] c"stack overflow in `sum`: past {0} bytes; raise WARPWAY_STACK_SIZE\00", align 1
;   @warpway.text.1 = private constant [66 x i8] c"stack overflow in `sum`: past {0} bytes; raise WARPWAY_STACK_SIZE\00", align 1
;   define void @kernel(i64 %n) "warpway-kernel" {
;   start:
;     %0 = call ptr @warpway.stack.memory()
;     store i64 16, ptr %0, align 8
;     %total = call i64 @sum(i64 %n, ptr %0)
;     ret void
;   }
;   declare i64 @warpway_state_word(i32)
;   declare void @warpway_fault(ptr, i64, i64, i64, i64)
;   declare ptr @warpway.stack.memory()
;   define internal void @warpway.recursion(i64 %0, i64 %1, ptr %stack) noinline {
;   start:
;     br label %dispatch
;   dispatch:
;     %2 = phi i64 [ %0, %start ], [ 1, %19 ], [ %8, %zero ], [ %35, %24 ]
;     %3 = phi i64 [ %1, %start ], [ %14, %19 ], [ %10, %zero ], [ %37, %24 ]
;     %4 = getelementptr i8, ptr %stack, i64 %3
;     switch i64 %2, label %exit [
;       i64 1, label %start1
;       i64 2, label %24
;     ]
;   exit:
;     ret void
;   start1:
;     %5 = getelementptr i8, ptr %4, i64 24
;     %6 = load i64, ptr %5, align 8
;     %done = icmp eq i64 %6, 0
;     br i1 %done, label %zero, label %more
;   zero:
;     %7 = getelementptr i8, ptr %4, i64 16
;     store i64 0, ptr %7, align 8
;     store i64 %3, ptr %stack, align 8
;     %8 = load i64, ptr %4, align 8
;     %9 = getelementptr i8, ptr %4, i64 8
;     %10 = load i64, ptr %9, align 8
;     br label %dispatch
;   more:
;     %11 = getelementptr i8, ptr %4, i64 24
;     %12 = load i64, ptr %11, align 8
;     %less = sub i64 %12, 1
;     %13 = call i64 @warpway_state_word(i32 2)
;     %14 = load i64, ptr %stack, align 8
;     %15 = call i64 @llvm.uadd.sat.i64(i64 %14, i64 40)
;     %16 = call i64 @llvm.uadd.sat.i64(i64 %15, i64 15)
;     %17 = and i64 %16, -16
;     store i64 %17, ptr %stack, align 8
;     %18 = icmp ugt i64 %17, %13
;     br i1 %18, label %overflow, label %19
;   19:
;     %20 = getelementptr i8, ptr %stack, i64 %14
;     store i64 2, ptr %20, align 8
;     %21 = getelementptr i8, ptr %20, i64 24
;     store i64 %less, ptr %21, align 8
;     %22 = getelementptr i8, ptr %stack, i64 %14
;     %23 = getelementptr i8, ptr %22, i64 8
;     store i64 %3, ptr %23, align 8
;     br label %dispatch
;   24:
;     %25 = load i64, ptr %stack, align 8
;     %26 = getelementptr i8, ptr %stack, i64 %25
;     %27 = getelementptr i8, ptr %26, i64 16
;     %28 = load i64, ptr %27, align 8
;     %29 = getelementptr i8, ptr %4, i64 32
;     store i64 %28, ptr %29, align 8
;     %30 = getelementptr i8, ptr %4, i64 24
;     %31 = load i64, ptr %30, align 8
;     %32 = getelementptr i8, ptr %4, i64 32
;     %33 = load i64, ptr %32, align 8
;     %total = add i64 %33, %31
;     %34 = getelementptr i8, ptr %4, i64 16
;     store i64 %total, ptr %34, align 8
;     store i64 %3, ptr %stack, align 8
;     %35 = load i64, ptr %4, align 8
;     %36 = getelementptr i8, ptr %4, i64 8
;     %37 = load i64, ptr %36, align 8
;     br label %dispatch
;   overflow:
;     call void @warpway_fault(ptr @warpway.text, i64 %13, i64 0, i64 0, i64 0)
;     unreachable
;   }
;   define internal i64 @sum(i64 %n, ptr %stack) {
;   start:
;     %0 = call i64 @warpway_state_word(i32 2)
;     %1 = load i64, ptr %stack, align 8
;     %2 = call i64 @llvm.uadd.sat.i64(i64 %1, i64 40)
;     %3 = call i64 @llvm.uadd.sat.i64(i64 %2, i64 15)
;     %4 = and i64 %3, -16
;     store i64 %4, ptr %stack, align 8
;     %5 = icmp ugt i64 %4, %0
;     br i1 %5, label %overflow, label %6
;   6:
;     %7 = getelementptr i8, ptr %stack, i64 %1
;     store i64 0, ptr %7, align 8
;     %8 = getelementptr i8, ptr %7, i64 24
;     store i64 %n, ptr %8, align 8
;     call void @warpway.recursion(i64 1, i64 %1, ptr %stack)
;     %9 = getelementptr i8, ptr %stack, i64 %1
;     %10 = getelementptr i8, ptr %9, i64 16
;     %11 = load i64, ptr %10, align 8
;     ret i64 %11
;   overflow:
;     call void @warpway_fault(ptr @warpway.text.1, i64 %0, i64 0, i64 0, i64 0)
;     unreachable
;   }
