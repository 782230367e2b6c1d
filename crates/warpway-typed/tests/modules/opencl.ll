; Builtins and kernels get the types that clang gave them, whether the objects of OpenCL are target
; extension types or, as in typed input that LLVM has read, bare pointers.
; has 7 14 15: @copy(%opencl.image2d_ro_t addrspace(1)* %from, %opencl.image2d_array_depth_wo_t addrspace(1)* %to, %opencl.sampler_t addrspace(2)* %sampler)
; has 7 14 15: %event = alloca %opencl.event_t*
; has 7 14 15: @_Z17wait_group_eventsiPU3AS49ocl_event(i32, %opencl.event_t* addrspace(4)*)
; has 7 14 15: @bare(%opencl.image3d_rw_t addrspace(1)* %image, <4 x i32> addrspace(1)* %unused, half addrspace(3)* %halves, float addrspace(1)* %numbers)
; has 7 14 15: %opencl.sampler_t addrspace(2)* @__translate_sampler_initializer(i32)
; has 7 14 15: @_Z15get_image_width14ocl_image1d_ro(%opencl.image1d_ro_t addrspace(1)*)
; has 7 14 15: @_Z6vload4mPU3AS1Kf(i64, float addrspace(1)*)
; has 7 14 15: @_Z6sincosDv2_fPU3AS3S_(<2 x float>, <2 x float> addrspace(3)*)
; has 7 14 15: @_Z30atomic_compare_exchange_strongPU3AS4VU7_AtomicmPU3AS4mm(i64 addrspace(4)*, i64 addrspace(4)*, i64)
; has 7 14 15: @_Z4swapPU3AS1dS0_(double addrspace(1)*, double addrspace(1)*)
; has 7 14 15: @__read_pipe_2(%opencl.pipe_ro_t addrspace(1)*, i8 addrspace(4)*, i32, i32)
; has 7 14 15: @printf(i8 addrspace(2)*, ...)
; has 7 14 15: call spir_func float @_Z3tanf(
; has 7 14 15: !kernel_arg_base_type
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64-unknown-unknown"

@format = addrspace(2) constant [3 x i8] c"%f\00"

define spir_kernel void @copy(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %from, target("spirv.Image", void, 1, 1, 1, 0, 0, 0, 1) %to, target("spirv.Sampler") %sampler) {
  %event = alloca target("spirv.Event")
  store target("spirv.Event") zeroinitializer, ptr %event
  %events = addrspacecast ptr %event to ptr addrspace(4)
  call spir_func void @_Z17wait_group_eventsiPU3AS49ocl_event(i32 1, ptr addrspace(4) %events)
  %pixel = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %from, target("spirv.Sampler") %sampler, <2 x i32> zeroinitializer)
  ret void
}

define spir_kernel void @bare(ptr addrspace(1) %image, ptr addrspace(1) %unused, ptr addrspace(3) %halves, ptr addrspace(1) %numbers)
    !kernel_arg_access_qual !0 !kernel_arg_base_type !1 {
  %bits = load i32, ptr addrspace(1) %numbers
  %number = bitcast i32 %bits to float
  %tangent = call float @llvm.tan(float %number)
  %count = call spir_func i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @format, float %tangent)
  ret void
}

declare spir_func void @_Z17wait_group_eventsiPU3AS49ocl_event(i32, ptr addrspace(4))
declare spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), target("spirv.Sampler"), <2 x i32>)
declare spir_func ptr addrspace(2) @__translate_sampler_initializer(i32)
declare spir_func i32 @_Z15get_image_width14ocl_image1d_ro(ptr addrspace(1))
declare spir_func <4 x float> @_Z6vload4mPU3AS1Kf(i64, ptr addrspace(1))
declare spir_func <2 x float> @_Z6sincosDv2_fPU3AS3S_(<2 x float>, ptr addrspace(3))
declare spir_func i1 @_Z30atomic_compare_exchange_strongPU3AS4VU7_AtomicmPU3AS4mm(ptr addrspace(4), ptr addrspace(4), i64)
declare spir_func void @_Z4swapPU3AS1dS0_(ptr addrspace(1), ptr addrspace(1))
declare spir_func i32 @__read_pipe_2(target("spirv.Pipe", 0), ptr addrspace(4), i32, i32)
declare spir_func i32 @printf(ptr addrspace(2), ...)

!0 = !{!"read_write", !"none", !"none", !"none"}
!1 = !{!"image3d_t", !"uint __attribute__((ext_vector_type(4)))*", !"half*", !"float*"}
