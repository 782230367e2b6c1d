; pass: drop-fault-marks
; What hides real memory is no mark.
declare void @warpway_opaque(ptr)

define void @kernel(ptr %hidden, i64 %n) "warpway-kernel" {
  call void @warpway_opaque(ptr null)
  call void @warpway_opaque(ptr %hidden)
  br label %next
next:
  call void @warpway_opaque(ptr null)
  %array = alloca i8, i64 %n
  ret void
}
; expect:
;   declare void @warpway_opaque(ptr)
;   define void @kernel(ptr %hidden, i64 %n) "warpway-kernel" {
;     call void @warpway_opaque(ptr %hidden)
;     br label %next
;   next:
;     call void @warpway_opaque(ptr null)
;     %array = alloca i8, i64 %n, align 1
;     ret void
;   }
