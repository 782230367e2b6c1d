; pass: store-initial-pointers
; A pointer made from a number is bytes; only an address must be stored.
@text = constant [2 x i8] c"hi"
@table = constant { ptr, ptr, i16 } { ptr inttoptr (i64 4096 to ptr), ptr @text, i16 258 }
define ptr @first() {
  ret ptr @table
}
; expect:
;   @text = constant [2 x i8] c"hi"
;   @table = internal global [24 x i8] c"\00\10\00\00\00\00\00\00\00\00\00\00\00\00\00\00\02\01\00\00\00\00\00\00", align 8
;   define ptr @first() {
;     ret ptr @table
;   }
;   define void @warpway_initialize() {
;   start:
;     store ptr @text, ptr getelementptr (i8, ptr @table, i64 8), align 8
;     ret void
;   }
