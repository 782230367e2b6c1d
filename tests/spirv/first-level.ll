; expect: @_Z12write_imagei14ocl_image2d_woDv2_iDv4_i(
target triple = "spir64-unknown-unknown"

declare spir_func void @_Z12write_imagei14ocl_image2d_woDv2_iiDv4_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1), <2 x i32>, i32, <4 x i32>)

define spir_kernel void @k(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1) %image, <2 x i32> %at, i32 %level, <4 x i32> %texel) {
  call spir_func void @_Z12write_imagei14ocl_image2d_woDv2_iiDv4_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1) %image, <2 x i32> %at, i32 0, <4 x i32> %texel)
  ret void
}
