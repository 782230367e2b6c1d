; options: --spirv-max-version=1.2
; error: GroupNonUniformShuffle needs SPIR-V 1.3, and the latest allowed is 1.2
target triple = "spir64"

declare spir_func i32 @_Z17sub_group_shuffleij(i32, i32)

define spir_func i32 @g(i32 %x) {
  %other = call spir_func i32 @_Z17sub_group_shuffleij(i32 %x, i32 1)
  ret i32 %other
}
