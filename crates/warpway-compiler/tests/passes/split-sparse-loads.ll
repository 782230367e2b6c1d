; pass: split-sparse-loads
; Only the first load is sparse. The third has a lane that is not loaded, and must stay.
define void @k(ptr %p, ptr %out) {
  %sparse = call <5 x i32> @llvm.masked.load.v5i32.p0(ptr %p, i32 4, <5 x i1> <i1 1, i1 0, i1 0, i1 0, i1 1>, <5 x i32> poison)
  %ends = shufflevector <5 x i32> %sparse, <5 x i32> poison, <2 x i32> <i32 4, i32 0>
  store volatile <2 x i32> %ends, ptr %out
  %dense = call <3 x i32> @llvm.masked.load.v3i32.p0(ptr %p, i32 4, <3 x i1> <i1 1, i1 0, i1 1>, <3 x i32> poison)
  %near = shufflevector <3 x i32> %dense, <3 x i32> poison, <2 x i32> <i32 0, i32 2>
  store volatile <2 x i32> %near, ptr %out
  %filled = call <5 x i32> @llvm.masked.load.v5i32.p0(ptr %p, i32 4, <5 x i1> <i1 1, i1 0, i1 0, i1 0, i1 0>, <5 x i32> zeroinitializer)
  %zero = shufflevector <5 x i32> %filled, <5 x i32> poison, <2 x i32> <i32 0, i32 4>
  store volatile <2 x i32> %zero, ptr %out
  ret void
}
; expect:
;   define void @k(ptr %p, ptr %out) {
;     %1 = getelementptr i8, ptr %p, i64 16
;     %2 = load i32, ptr %1, align 1
;     %3 = insertelement <2 x i32> poison, i32 %2, i32 0
;     %4 = load i32, ptr %p, align 1
;     %ends = insertelement <2 x i32> %3, i32 %4, i32 1
;     store volatile <2 x i32> %ends, ptr %out, align 8
;     %dense = call <3 x i32> @llvm.masked.load.v3i32.p0(ptr align 4 %p, <3 x i1> <i1 true, i1 false, i1 true>, <3 x i32> poison)
;     %near = shufflevector <3 x i32> %dense, <3 x i32> poison, <2 x i32> <i32 0, i32 2>
;     store volatile <2 x i32> %near, ptr %out, align 8
;     %filled = call <5 x i32> @llvm.masked.load.v5i32.p0(ptr align 4 %p, <5 x i1> <i1 true, i1 false, i1 false, i1 false, i1 false>, <5 x i32> zeroinitializer)
;     %zero = shufflevector <5 x i32> %filled, <5 x i32> poison, <2 x i32> <i32 0, i32 4>
;     store volatile <2 x i32> %zero, ptr %out, align 8
;     ret void
;   }
