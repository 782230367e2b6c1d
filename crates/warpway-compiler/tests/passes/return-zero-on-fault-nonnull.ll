; pass: return-zero-on-fault
; The promise about the result no longer holds.
declare void @warpway_unwind()
define nonnull ptr @f(ptr %p, i1 %bad) "warpway-kernel" {
start:
  br i1 %bad, label %fault, label %fine
fault:
  call void @warpway_unwind()
  unreachable
fine:
  ret ptr %p
}
; expect:
;   declare void @warpway_unwind()
;   define ptr @f(ptr %p, i1 %bad) "warpway-kernel" {
;   start:
;     br i1 %bad, label %fault, label %fine
;   fault:
;     ret ptr null
;   fine:
;     ret ptr %p
;   }
