; pass: raise-as-windows-does
define float @raise(float %x, i32 %n) {
  %cube = call float @llvm.powi.f32.i32(float %x, i32 3)
  %power = call float @llvm.powi.f32.i32(float %cube, i32 %n)
  ret float %power
}
; expect:
;   define float @raise(float %x, i32 %n) {
;     %cube = call float @llvm.powi.f32.i32(float %x, i32 3)
;     %1 = sitofp i32 %n to float
;     %power = call float @llvm.pow.f32(float %cube, float %1)
;     ret float %power
;   }
