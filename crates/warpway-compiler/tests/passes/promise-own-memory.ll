; pass: promise-own-memory
define void @add(ptr %sum) {
  %old = atomicrmw fadd ptr %sum, float 1.0 monotonic
  ret void
}
; expect:
;   define void @add(ptr %sum) {
;     %old = atomicrmw fadd ptr %sum, float 1.000000e+00 monotonic, align 4, !amdgpu.no.fine.grained.memory !0, !amdgpu.no.remote.memory !0
;     ret void
;   }
;   !0 = !{}
