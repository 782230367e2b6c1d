; pass: place-variables
; A constant that points to a variable cannot lie in constant memory.
@count = internal global i32 0
@pointer = internal constant ptr @count
define ptr @kernel() {
  ret ptr @pointer
}
; expect:
;   @count = internal global i32 0
;   @pointer = internal global [8 x i8] zeroinitializer, align 8
;   define ptr @kernel() {
;     ret ptr @pointer
;   }
;   define void @warpway_initialize() {
;   start:
;     store ptr @count, ptr @pointer, align 8
;     ret void
;   }
