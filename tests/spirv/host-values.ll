; Types that SPIR-V lacks: in registers, in memory and in signatures. Other functions keep theirs.
; expect: define internal <4 x float> @plain(<4 x float> %x)
; expect: define internal i32 @narrow([2 x i64] %x)
; prints: 5 8388607 36 3 1229782938247303441 6
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%wide = type { i8, i128, [0 x i32] }
@held = internal constant %wide { i8 1, i128 u0x50000000000000009, [0 x i32] zeroinitializer }

define internal <4 x float> @plain(<4 x float> %x) noinline {
  %sum = fadd <4 x float> %x, %x
  ret <4 x float> %sum
}

define internal i24 @narrow(i128 %x) noinline {
  %high = lshr i128 %x, 64
  %cut = trunc i128 %high to i24
  ret i24 %cut
}

define void @k(ptr %out) {
  %field = getelementptr %wide, ptr @held, i64 0, i32 1
  %wide = load i128, ptr %field
  %five = call i24 @narrow(i128 %wide)
  %most = call i24 @llvm.sadd.sat.i24(i24 %five, i24 8388605)
  %a = zext i24 %five to i64
  %b = zext i24 %most to i64
  %lanes = insertelement <5 x i64> <i64 0, i64 1, i64 2, i64 3, i64 25>, i64 %a, i32 0
  %c = call i64 @llvm.vector.reduce.add.v5i64(<5 x i64> %lanes)
  %doubled = call <4 x float> @plain(<4 x float> <float 1.0, float 2.0, float 3.0, float 4.0>)
  %small = fcmp olt <4 x float> %doubled, splat (float 5.0)
  %mask = bitcast <4 x i1> %small to i4
  %d = zext i4 %mask to i64
  %all = insertelement <4 x i64> poison, i64 %a, i32 0
  %all.1 = insertelement <4 x i64> %all, i64 %b, i32 1
  %all.2 = insertelement <4 x i64> %all.1, i64 %c, i32 2
  %all.3 = insertelement <4 x i64> %all.2, i64 %d, i32 3
  store <4 x i64> %all.3, ptr %out, align 8
  %e = getelementptr i64, ptr %out, i64 4
  call void @llvm.memset.p0.i64(ptr %e, i8 17, i64 8, i1 false)
  %f = getelementptr i64, ptr %out, i64 5
  %old = atomicrmw add ptr %f, i8 6 seq_cst
  ret void
}
