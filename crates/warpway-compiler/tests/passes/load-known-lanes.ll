; pass: load-known-lanes
; The second gather's vector would reach past the array, so it stays.
define <4 x i32> @shuffles() {
  %words = alloca [10 x i32]
  %inside = getelementptr i32, ptr %words, <4 x i64> <i64 5, i64 6, i64 7, i64 7>
  %last = getelementptr i32, ptr %words, <4 x i64> <i64 8, i64 9, i64 9, i64 9>
  %one = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %inside, i32 4, <4 x i1> splat (i1 true), <4 x i32> poison)
  %other = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %last, i32 4, <4 x i1> splat (i1 true), <4 x i32> poison)
  %sum = add <4 x i32> %one, %other
  ret <4 x i32> %sum
}
declare <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr>, i32, <4 x i1>, <4 x i32>)
; expect:
;   define <4 x i32> @shuffles() {
;     %words = alloca [10 x i32], align 4
;     %inside = getelementptr i32, ptr %words, <4 x i64> <i64 5, i64 6, i64 7, i64 7>
;     %last = getelementptr i32, ptr %words, <4 x i64> <i64 8, i64 9, i64 9, i64 9>
;     %1 = getelementptr i8, ptr %words, i64 16
;     %2 = load <4 x i32>, ptr %1, align 1
;     %one = shufflevector <4 x i32> %2, <4 x i32> %2, <4 x i32> <i32 1, i32 2, i32 3, i32 3>
;     %other = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> align 4 %last, <4 x i1> splat (i1 true), <4 x i32> poison)
;     %sum = add <4 x i32> %one, %other
;     ret <4 x i32> %sum
;   }
;   !llvm.module.flags = !{!0}
;   !0 = !{i32 1, !"warpway took known lanes", i32 1}
