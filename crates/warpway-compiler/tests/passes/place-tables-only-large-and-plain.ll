; pass: place-tables
; `@LARGE` and `@SAME` share a slot. `@SMALL` stays, and so does what `@POINTER` points to.
@LARGE = unnamed_addr constant [65536 x i8] zeroinitializer
@SAME = unnamed_addr constant [65536 x i8] zeroinitializer
@SMALL = constant [65535 x i8] zeroinitializer
@HELD = constant [65536 x i8] zeroinitializer
@POINTER = constant ptr @HELD

declare void @use(ptr, ptr, ptr, ptr)

define void @kernel() "warpway-kernel" {
  call void @use(ptr getelementptr (i8, ptr @LARGE, i64 9), ptr @SAME, ptr @SMALL, ptr @HELD)
  ret void
}
; expect:
;   @LARGE = unnamed_addr constant [65536 x i8] zeroinitializer
;   @SAME = unnamed_addr constant [65536 x i8] zeroinitializer
;   @SMALL = constant [65535 x i8] zeroinitializer
;   @HELD = constant [65536 x i8] zeroinitializer
;   @POINTER = constant ptr @HELD
;   declare void @use(ptr, ptr, ptr, ptr)
;   define void @kernel() "warpway-kernel" {
;     %1 = call ptr @warpway_state_pointer(i32 8)
;     %2 = call ptr @warpway_state_pointer(i32 8)
;     %3 = getelementptr i8, ptr %2, i64 9
;     call void @use(ptr %3, ptr %1, ptr @SMALL, ptr @HELD)
;     ret void
;   }
;   declare ptr @warpway_state_pointer(i32)
;   Static { id: [72, 203, 11, 64, 70, 160, 51, 94, 14, 196, 245, 218, 188, 93, 242, 44], align: 1, initial: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 
