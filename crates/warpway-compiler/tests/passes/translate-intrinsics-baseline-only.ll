; pass: translate-intrinsics
; SSSE3 is left to be refused.
define <2 x i64> @sums(<16 x i8> %a, <16 x i8> %b) {
  call void @llvm.x86.sse2.pause()
  %mixed = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %a, <16 x i8> %b)
  %sums = call <2 x i64> @llvm.x86.sse2.psad.bw(<16 x i8> %mixed, <16 x i8> %b)
  ret <2 x i64> %sums
}
; expect:
;   define <2 x i64> @sums(<16 x i8> %a, <16 x i8> %b) {
;     %1 = alloca <16 x i8>, align 16
;     %2 = alloca <16 x i8>, align 16
;     %3 = alloca <2 x i64>, align 16
;     %mixed = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %a, <16 x i8> %b)
;     store <16 x i8> %mixed, ptr %2, align 16
;     store <16 x i8> %b, ptr %1, align 16
;     call void @__warpway_x86_sse2_psad_bw(ptr %3, ptr %2, ptr %1) alwaysinline
;     %sums = load <2 x i64>, ptr %3, align 16
;     ret <2 x i64> %sums
;   }
;   declare void @__warpway_x86_sse2_psad_bw(ptr, ptr, ptr)
