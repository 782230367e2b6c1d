; has 14 15: define void @kernel(float addrspace(1)* %out)
; lacks 7 14 15: ptx_kernel
; has 7 14 15: @kernel, !"kernel", i32 1}
; has 7 14 15: @kernel, !"maxntidy", i32 2}
; has 7 14 15: call void @llvm.nvvm.barrier0()
; has 7 14 15: call i32 @llvm.nvvm.barrier0.or(i32
; has 7 14 15: call void @llvm.nvvm.membar.gl()
; lacks 7 14 15: load atomic
; has 7: call float @__nv_sinf(
; has 7: !nvvmir.version
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@.str = private addrspace(1) constant [2 x i8] c"a\00"
@0 = private addrspace(1) global i8 0

define ptx_kernel void @kernel(ptr addrspace(1) %out) "nvvm.maxntid"="64,2" {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %letter = load volatile i8, ptr addrspace(1) @.str
  store volatile i8 %letter, ptr addrspace(1) @0
  %is.first = icmp eq i32 %id, 0
  %any = call i1 @llvm.nvvm.barrier.cta.red.or.aligned.all(i32 0, i1 %is.first)
  %one = uitofp i1 %any to float
  %sine = call float @llvm.sin(float %one)
  %old = atomicrmw fadd ptr addrspace(1) %out, float %sine syncscope("device") acq_rel
  store atomic float %old, ptr addrspace(1) %out release, align 4
  fence syncscope("block") seq_cst
  ret void
}
