; pass: tag-shared-sites, place-shared-memory
; Two calls with equal arguments are two blocks.
declare ptr @warpway_shared(i64, i64)

define void @kernel() "warpway-kernel" {
  %a = call ptr @warpway_shared(i64 64, i64 4)
  %b = call ptr @warpway_shared(i64 64, i64 4)
  store ptr %a, ptr %b
  ret void
}
; expect:
;   @warpway.shared.0 = internal addrspace(3) global [64 x i8] poison, align 16
;   @warpway.shared.1 = internal addrspace(3) global [64 x i8] poison, align 16
;   declare ptr @warpway_shared(i64, i64)
;   define void @kernel() "warpway-kernel" {
;     %a = call ptr @warpway.shared.0.address()
;     %b = call ptr @warpway.shared.1.address()
;     store ptr %a, ptr %b, align 8
;     ret void
;   }
;   declare ptr @warpway.shared.site(i32, i64, i64) nomerge nounwind willreturn memory(none)
;   define internal ptr @warpway.shared.0.address() noinline "warpway-accessor" {
;   start:
;     ret ptr addrspacecast (ptr addrspace(3) @warpway.shared.0 to ptr)
;   }
;   define internal ptr @warpway.shared.1.address() noinline "warpway-accessor" {
;   start:
;     ret ptr addrspacecast (ptr addrspace(3) @warpway.shared.1 to ptr)
;   }
