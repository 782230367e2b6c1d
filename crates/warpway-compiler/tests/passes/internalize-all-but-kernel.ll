; pass: internalize
@llvm.used = appending global [1 x ptr] [ptr @helper]
@counter = hidden global i32 0

declare void @elsewhere()

define weak void @helper() {
  ret void
}

define linkonce_odr void @kernel() "warpway-kernel" {
  ret void
}
; expect:
;   @0 = private global [1 x ptr] [ptr @helper]
;   @counter = internal global i32 0
;   declare void @elsewhere()
;   define internal void @helper() {
;     ret void
;   }
;   define void @kernel() "warpway-kernel" {
;     ret void
;   }
