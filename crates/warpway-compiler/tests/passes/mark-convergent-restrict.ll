; pass: mark-convergent
; Only a function that leads to a barrier loses its `noalias`.
declare void @warpway_barrier()

define void @plain(ptr noalias %p) {
  ret void
}

define void @kernel(ptr noalias %p, ptr %f) "warpway-kernel" {
  call void @warpway_barrier()
  call void %f()
  ret void
}
; expect:
;   declare void @warpway_barrier() convergent nomerge
;   define void @plain(ptr noalias %p) convergent {
;     ret void
;   }
;   define void @kernel(ptr %p, ptr %f) convergent nomerge "warpway-kernel" {
;     call void @warpway_barrier()
;     call void %f() convergent
;     ret void
;   }
