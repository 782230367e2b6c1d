; pass: drop-idle-barriers
; Only the second barrier goes. The third follows a shared load, and the fourth a possible fault.
declare void @warpway_barrier()
declare void @warpway_unwind()
define void @k(ptr noalias readonly %in, ptr %shared) "warpway-kernel" {
start:
  store i32 0, ptr %shared
  call void @warpway_barrier()
  %own = load i32, ptr %in
  call void @warpway_barrier()
  %theirs = load i32, ptr %shared
  call void @warpway_barrier()
  %fits = icmp ult i32 %own, %theirs
  br i1 %fits, label %go, label %fault
fault:
  call void @warpway_unwind()
  unreachable
go:
  call void @warpway_barrier()
  store i32 1, ptr %shared
  ret void
}
; expect:
;   declare void @warpway_barrier()
;   declare void @warpway_unwind()
;   define void @k(ptr noalias readonly %in, ptr %shared) "warpway-kernel" {
;   start:
;     store i32 0, ptr %shared, align 4
;     call void @warpway_barrier()
;     %own = load i32, ptr %in, align 4
;     %theirs = load i32, ptr %shared, align 4
;     call void @warpway_barrier()
;     %fits = icmp ult i32 %own, %theirs
;     br i1 %fits, label %go, label %fault
;   fault:
;     call void @warpway_unwind()
;     unreachable
;   go:
;     call void @warpway_barrier()
;     store i32 1, ptr %shared, align 4
;     ret void
;   }
