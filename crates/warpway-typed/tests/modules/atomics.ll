; has 7: cmpxchg volatile i32* bitcast (float* @sum to i32*)
; has 7: syncscope("singlethread") acq_rel acquire
; has 14 15: atomicrmw volatile fadd float* @sum, float %a syncscope("singlethread") acq_rel, align 4
; has 15: atomicrmw fmax float*
; has 7 14 15: fence syncscope("workgroup") release
@count = global i64 0
@sum = global float 0.0
@link = global ptr @count

define i64 @f(i64 %x, i64 %y) {
  %a = sitofp i64 %x to float
  %b = sitofp i64 %y to float
  %xchg = atomicrmw xchg ptr @count, i64 %x seq_cst
  call void @put(i64 %xchg)
  %nand = atomicrmw nand ptr @count, i64 %x seq_cst
  call void @put(i64 %nand)
  %umax = atomicrmw umax ptr @count, i64 %y seq_cst
  call void @put(i64 %umax)
  %uinc_wrap = atomicrmw uinc_wrap ptr @count, i64 %y seq_cst
  call void @put(i64 %uinc_wrap)
  %udec_wrap = atomicrmw udec_wrap ptr @count, i64 %y seq_cst
  call void @put(i64 %udec_wrap)
  %usub_cond = atomicrmw usub_cond ptr @count, i64 %y seq_cst
  call void @put(i64 %usub_cond)
  %usub_sat = atomicrmw usub_sat ptr @count, i64 %x seq_cst
  call void @put(i64 %usub_sat)
  %xchg.f = atomicrmw xchg ptr @sum, float %a monotonic
  call void @put.float(float %xchg.f)
  %fsub.f = atomicrmw fsub ptr @sum, float %b monotonic
  call void @put.float(float %fsub.f)
  %fmax.f = atomicrmw fmax ptr @sum, float %b monotonic
  call void @put.float(float %fmax.f)
  %fmin.f = atomicrmw fmin ptr @sum, float %a monotonic
  call void @put.float(float %fmin.f)
  %fmaximum.f = atomicrmw fmaximum ptr @sum, float %a monotonic
  call void @put.float(float %fmaximum.f)
  %fminimum.f = atomicrmw fminimum ptr @sum, float %b monotonic
  call void @put.float(float %fminimum.f)
  %fadd = atomicrmw volatile fadd ptr @sum, float %a syncscope("singlethread") acq_rel
  %added = load atomic float, ptr @sum acquire, align 4
  call void @put.float(float %added)
  fence syncscope("workgroup") release
  %old = atomicrmw xchg ptr @link, ptr @sum seq_cst
  %pair = cmpxchg ptr @link, ptr @sum, ptr %old monotonic seq_cst
  %back = load atomic ptr, ptr @link unordered, align 8
  %result = load i64, ptr %back
  store atomic i64 %y, ptr %back release, align 8
  ret i64 %result
}
