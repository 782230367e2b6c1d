; pass: retarget-for-gcn, move-to-address-spaces
; What is stored stays a generic pointer, and the slots stay in a row.
@ring = internal constant ptr @ring
define void @nest() {
  %inner = alloca ptr
  %outer = alloca ptr
  call void @llvm.lifetime.start.p0(i64 8, ptr %inner)
  store ptr @ring, ptr %inner
  store ptr %inner, ptr %outer
  ret void
}
declare void @llvm.lifetime.start.p0(i64, ptr)
; expect:
;   @0 = private constant ptr null
;   @ring = internal addrspace(1) constant ptr addrspacecast (ptr addrspace(1) @ring to ptr), align 1
;   define void @nest() {
;     %1 = alloca ptr, align 8, addrspace(5)
;     %2 = alloca ptr, align 8, addrspace(5)
;     %outer = addrspacecast ptr addrspace(5) %2 to ptr
;     %inner = addrspacecast ptr addrspace(5) %1 to ptr
;     call void @llvm.lifetime.start.p5(ptr addrspace(5) %1)
;     store ptr addrspacecast (ptr addrspace(1) @ring to ptr), ptr %inner, align 8
;     store ptr %inner, ptr %outer, align 8
;     ret void
;   }
