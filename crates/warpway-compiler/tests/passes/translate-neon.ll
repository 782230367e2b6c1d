; pass: translate-neon
; An estimate has no portable form, so it is left to be refused.
define <4 x i32> @mix(<4 x i32> %a, <4 x i32> %b) {
  %sum = call <4 x i32> @llvm.aarch64.neon.sqadd.v4i32(<4 x i32> %a, <4 x i32> %b)
  %estimate = call <4 x i32> @llvm.aarch64.neon.urecpe.v4i32(<4 x i32> %sum)
  ret <4 x i32> %estimate
}
; expect:
;   define <4 x i32> @mix(<4 x i32> %a, <4 x i32> %b) {
;     %sum = call <4 x i32> @llvm.sadd.sat.v4i32(<4 x i32> %a, <4 x i32> %b)
;     %estimate = call <4 x i32> @llvm.aarch64.neon.urecpe.v4i32(<4 x i32> %sum)
;     ret <4 x i32> %estimate
;   }
