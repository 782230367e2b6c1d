; What libNVVM refuses is spelt out. The result is run as if it were for the host.
; not through SPIR-V
; lacks 7: @llvm.fabs
; lacks 7: @llvm.rint
; lacks 7: @llvm.round
; lacks 7: i24 @next
; lacks 7: atomicrmw
; has 14 15: @llvm.round.f64
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@bytes = global [4 x i8] zeroinitializer, align 4

define internal i24 @next(i24 %x) noinline {
  %ones = call i24 @llvm.ctpop(i24 %x)
  %next = add i24 %x, %ones
  ret i24 %next
}

define i64 @f(i64 %x, i64 %y) {
  %whole = sitofp i64 %y to double
  %a = fmul double %whole, 0.25
  %b = fptrunc double %a to float
  %size = call double @llvm.fabs(double %a)
  call void @put.double(double %size)
  %even = call double @llvm.rint(double %a)
  call void @put.double(double %even)
  %away = call double @llvm.round(double %a)
  call void @put.double(double %away)
  %even.narrow = call float @llvm.roundeven(float %b)
  call void @put.float(float %even.narrow)
  %away.narrow = call float @llvm.round(float %b)
  call void @put.float(float %away.narrow)
  %byte = trunc i64 %x to i8
  %old = atomicrmw add ptr getelementptr (i8, ptr @bytes, i64 1), i8 %byte monotonic
  %sum = call { i8, i1 } @llvm.sadd.with.overflow(i8 %old, i8 %byte)
  %overflows = extractvalue { i8, i1 } %sum, 1
  %odd = trunc i64 %x to i24
  %next = call i24 @next(i24 %odd)
  %wide = zext i24 %next to i64
  %result = select i1 %overflows, i64 %wide, i64 %y
  ret i64 %result
}
