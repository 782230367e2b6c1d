; options: --spirv-ext=+all,-SPV_INTEL_function_pointers
; error: needs the extension SPV_INTEL_function_pointers, which is not allowed, at `call void %f()` in `g`
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @g(ptr %f) {
  call void %f()
  ret void
}
