; pass: scope-atomics
define void @add(ptr %sum) {
  %old = atomicrmw fadd ptr %sum, float 1.0 monotonic
  fence acquire
  ret void
}
; expect:
;   syncscope("agent") monotonic, align 4, !amdgpu.no.fine.grained.memory
;   fence syncscope("agent") acquire
