; pass: wrap-kernel-for-gcn
; AMD's layout would align the wide integer to 8.
define void @k(ptr %out, i8 %small, i128 %wide, ptr byval([12 x i8]) align 4 %captures) "warpway-kernel" {
  ret void
}
; expect:
;   define internal void @k.body(ptr %out, i8 %small, i128 %wide, ptr byval([12 x i8]) align 4 %captures) alwaysinline {
;     ret void
;   }
;   define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %small, ptr addrspace(4) byref([16 x i8]) align 16 %wide, ptr addrspace(4) byref([12 x i8]) align 4 %captures) convergent "warpway-kernel" {
;   start:
;     %0 = addrspacecast ptr addrspace(1) %out to ptr
;     %1 = load i128, ptr addrspace(4) %wide, align 16
;     %2 = addrspacecast ptr addrspace(4) %captures to ptr
;     call void @k.body(ptr %0, i8 %small, i128 %1, ptr %2)
;     ret void
;   }
