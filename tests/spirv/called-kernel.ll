; Clang 14 lets a kernel call a kernel.
; expect: define spir_kernel void @inner(
; prints: 1 2
target triple = "spir64"

define spir_kernel void @inner(ptr addrspace(1) %out) {
  store i64 1, ptr addrspace(1) %out, align 8
  ret void
}

define spir_kernel void @k(ptr addrspace(1) %out) {
  call spir_kernel void @inner(ptr addrspace(1) %out)
  %next = getelementptr i64, ptr addrspace(1) %out, i64 1
  store i64 2, ptr addrspace(1) %next, align 8
  ret void
}
