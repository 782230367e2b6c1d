; pass: expand-vector-idioms
define <2 x i32> @search(<2 x i1> %found, <2 x i8> %bytes, <2 x i32> %sums, <4 x i32> %addends, ptr %out) {
  %first = call i64 @llvm.experimental.cttz.elts.i64.v2i1(<2 x i1> %found, i1 false)
  store i64 %first, ptr %out
  %nonzero = call i32 @llvm.experimental.cttz.elts.i32.v2i8(<2 x i8> %bytes, i1 true)
  store i32 %nonzero, ptr %out
  %last = call i8 @llvm.experimental.vector.extract.last.active.v2i8(<2 x i8> %bytes, <2 x i1> %found, i8 7)
  store i8 %last, ptr %out
  %more = call <2 x i32> @llvm.experimental.vector.partial.reduce.add.v2i32.v4i32(<2 x i32> %sums, <4 x i32> %addends)
  ret <2 x i32> %more
}
; expect:
;   define <2 x i32> @search(<2 x i1> %found, <2 x i8> %bytes, <2 x i32> %sums, <4 x i32> %addends, ptr %out) {
;     %1 = extractelement <2 x i1> %found, i32 0
;     %2 = extractelement <2 x i1> %found, i32 1
;     %3 = select i1 %2, i64 1, i64 2
;     %first = select i1 %1, i64 0, i64 %3
;     store i64 %first, ptr %out, align 4
;     %4 = extractelement <2 x i8> %bytes, i32 0
;     %5 = extractelement <2 x i8> %bytes, i32 1
;     %6 = icmp ne i8 %5, 0
;     %7 = select i1 %6, i32 1, i32 2
;     %8 = icmp ne i8 %4, 0
;     %nonzero = select i1 %8, i32 0, i32 %7
;     store i32 %nonzero, ptr %out, align 4
;     %9 = extractelement <2 x i8> %bytes, i32 0
;     %10 = extractelement <2 x i8> %bytes, i32 1
;     %11 = extractelement <2 x i1> %found, i32 0
;     %12 = extractelement <2 x i1> %found, i32 1
;     %13 = select i1 %11, i8 %9, i8 7
;     %last = select i1 %12, i8 %10, i8 %13
;     store i8 %last, ptr %out, align 1
;     %14 = extractelement <4 x i32> %addends, i32 0
;     %15 = extractelement <4 x i32> %addends, i32 1
;     %16 = extractelement <4 x i32> %addends, i32 2
;     %17 = extractelement <4 x i32> %addends, i32 3
;     %18 = insertelement <2 x i32> poison, i32 %14, i32 0
;     %19 = insertelement <2 x i32> %18, i32 %15, i32 1
;     %20 = add <2 x i32> %sums, %19
;     %21 = insertelement <2 x i32> poison, i32 %16, i32 0
;     %22 = insertelement <2 x i32> %21, i32 %17, i32 1
;     %more = add <2 x i32> %20, %22
;     ret <2 x i32> %more
;   }
