; pass: legalize-for-ptx
; The callee changes its own copy of `%bytes`, and calls itself.
define internal fastcc { i96, i8 } @halve(i96 %x, ptr byval(i8) %bytes) noinline {
start:
  store volatile i8 1, ptr %bytes
  %odd = trunc i96 %x to i1
  br i1 %odd, label %done, label %again
again:
  %half = lshr i96 %x, 1
  %deeper = call fastcc { i96, i8 } @halve(i96 %half, ptr byval(i8) %bytes)
  ret { i96, i8 } %deeper
done:
  %result = insertvalue { i96, i8 } zeroinitializer, i96 %x, 0
  ret { i96, i8 } %result
}

define void @kernel(ptr %xs) "warpway-kernel" {
start:
  %x = load i96, ptr %xs
  %pair = call fastcc { i96, i8 } @halve(i96 %x, ptr byval(i8) %xs)
  store { i96, i8 } %pair, ptr %xs
  ret void
}
; expect:
;   define void @kernel(ptr %xs) "warpway-kernel" {
;   start:
;     %xs1 = alloca i8, align 1
;     %x = load i96, ptr %xs, align 4
;     call void @llvm.lifetime.start.p0(ptr %xs1)
;     call void @llvm.memcpy.p0.p0.i64(ptr align 1 %xs1, ptr %xs, i64 1, i1 false)
;     %0 = trunc i96 %x to i64
;     %1 = insertvalue [2 x i64] poison, i64 %0, 0
;     %2 = lshr i96 %x, 64
;     %3 = trunc i96 %2 to i64
;     %4 = insertvalue [2 x i64] %1, i64 %3, 1
;     %5 = call { [2 x i64], i8 } @halve([2 x i64] %4, ptr %xs1)
;     %6 = extractvalue { [2 x i64], i8 } %5, 0
;     %7 = extractvalue [2 x i64] %6, 0
;     %8 = zext i64 %7 to i96
;     %9 = extractvalue [2 x i64] %6, 1
;     %10 = zext i64 %9 to i96
;     %11 = shl i96 %10, 64
;     %12 = or i96 %8, %11
;     %13 = insertvalue { i96, i8 } poison, i96 %12, 0
;     %14 = extractvalue { [2 x i64], i8 } %5, 1
;     %15 = insertvalue { i96, i8 } %13, i8 %14, 1
;     call void @llvm.lifetime.end.p0(ptr %xs1)
;     store { i96, i8 } %15, ptr %xs, align 4
;     ret void
;   }
;   define internal { [2 x i64], i8 } @halve([2 x i64] %0, ptr %1) noinline {
;   start:
;     %2 = alloca i8, align 1
;     %3 = alloca i8, align 1
;     %4 = extractvalue [2 x i64] %0, 0
;     %5 = zext i64 %4 to i96
;     %6 = extractvalue [2 x i64] %0, 1
;     %7 = zext i64 %6 to i96
;     %8 = shl i96 %7, 64
;     %9 = or i96 %5, %8
;     call void @llvm.lifetime.start.p0(ptr %3)
;     call void @llvm.memcpy.p0.p0.i64(ptr align 1 %3, ptr %1, i64 1, i1 false)
;     store volatile i8 1, ptr %3, align 1
;     %odd.i = trunc i96 %9 to i1
;     br i1 %odd.i, label %done.i, label %again.i
;   again.i:
;     %half.i = lshr i96 %9, 1
;     call void @llvm.lifetime.start.p0(ptr %2)
;     call void @llvm.memcpy.p0.p0.i64(ptr align 1 %2, ptr %3, i64 1, i1 false)
;     %10 = trunc i96 %half.i to i64
;     %11 = insertvalue [2 x i64] poison, i64 %10, 0
;     %12 = lshr i96 %half.i, 64
;     %13 = trunc i96 %12 to i64
;     %14 = insertvalue [2 x i64] %11, i64 %13, 1
;     %15 = call { [2 x i64], i8 } @halve([2 x i64] %14, ptr %2)
;     %16 = extractvalue { [2 x i64], i8 } %15, 0
;     %17 = extractvalue [2 x i64] %16, 0
;     %18 = zext i64 %17 to i96
;     %19 = extractvalue [2 x i64] %16, 1
;     %20 = zext i64 %19 to i96
;     %21 = shl i96 %20, 64
;     %22 = or i96 %18, %21
;     %23 = insertvalue { i96, i8 } poison, i96 %22, 0
;     %24 = extractvalue { [2 x i64], i8 } %15, 1
;     %25 = insertvalue { i96, i8 } %23, i8 %24, 1
;     call void @llvm.lifetime.end.p0(ptr %2)
;     call void @llvm.lifetime.end.p0(ptr %3)
;     br label %.exit
;   done.i:
;     %result.i = insertvalue { i96, i8 } zeroinitializer, i96 %9, 0
;     call void @llvm.lifetime.end.p0(ptr %3)
;     br label %.exit
;   .exit:
;     %26 = phi { i96, i8 } [ %25, %again.i ], [ %result.i, %done.i ]
;     %27 = extractvalue { i96, i8 } %26, 0
;     %28 = trunc i96 %27 to i64
;     %29 = insertvalue [2 x i64] poison, i64 %28, 0
;     %30 = lshr i96 %27, 64
;     %31 = trunc i96 %30 to i64
;     %32 = insertvalue [2 x i64] %29, i64 %31, 1
;     %33 = insertvalue { [2 x i64], i8 } poison, [2 x i64] %32, 0
;     %34 = extractvalue { i96, i8 } %26, 1
;     %35 = insertvalue { [2 x i64], i8 } %33, i8 %34, 1
;     ret { [2 x i64], i8 } %35
;   }
