; pass: inline-collectives
declare void @warpway_barrier()

define internal void @again() {
  call void @warpway_barrier()
  call void @again()
  ret void
}

define void @kernel() "warpway-kernel" {
  call void @again()
  ret void
}
; expect:
;   error: the kernel has a barrier or a subgroup operation within a recursion [barrier]
;      in kernel
;      in again
;      = help: use a loop
