; pass: promise-own-memory
define void @add(ptr %sum) {
  %old = atomicrmw fadd ptr %sum, float 1.0 monotonic
  ret void
}
; expect:
;   monotonic, align 4, !amdgpu.no.fine.grained.memory
;   !amdgpu.no.remote.memory
