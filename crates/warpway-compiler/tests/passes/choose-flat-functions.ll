; pass: choose-flat-functions
; Where tests force it, the number of blocks decides: one block is made flat, and three are not.
define void @one() {
  ret void
}
define void @three(i1 %c) {
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"warpway-force-paths", i32 1}
; expect:
;   define void @one() "warpway-flat"="2" {
;     ret void
;   }
;   define void @three(i1 %c) {
;     br i1 %c, label %a, label %b
;   a:
;     br label %b
;   b:
;     ret void
;   }
;   !llvm.module.flags = !{!0, !1}
;   !0 = !{i32 1, !"warpway-force-paths", i32 1}
;   !1 = !{i32 1, !"warpway took flat functions", i32 1}
