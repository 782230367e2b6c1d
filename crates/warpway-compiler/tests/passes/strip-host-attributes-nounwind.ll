; pass: strip-host-attributes
; `noinline` goes only where it came with `optnone`.
define preserve_mostcc void @cold() noinline nounwind uwtable "target-cpu"="znver4" section ".text.cold" {
  ret void
}

define void @unoptimized() noinline optnone sspstrong "warpway-kernel" {
  tail call preserve_mostcc void @cold() nounwind
  ret void
}
; expect:
;   define void @cold() noinline "no-builtins" {
;     ret void
;   }
;   define void @unoptimized() "no-builtins" "warpway-kernel" {
;     call void @cold()
;     ret void
;   }
