; pass: place-device-statics
@VALUE = global i16 258
@HITS = constant <{ [16 x i8], [16 x i8], i64, i64, ptr }> <{ [16 x i8] c"warpway static 2", [16 x i8] c"0123456789abcdef", i64 2, i64 2, ptr @VALUE }>

declare ptr @warpway_static(ptr)

define ptr @find() {
  %copy = call ptr @warpway_static(ptr @HITS)
  ret ptr %copy
}
; expect:
;   @VALUE = global i16 258
;   @0 = private constant <{ [16 x i8], [16 x i8], i64, i64, ptr }> zeroinitializer
;   @HITS = constant [56 x i8] c"warpway static 20123456789abcdef\02\00\00\00\00\00\00\00\02\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00", align 1
;   define internal ptr @warpway_static(ptr %0) alwaysinline {
;   start:
;     %1 = call ptr @warpway_state_pointer(i32 8)
;     %2 = icmp eq ptr %0, @HITS
;     %3 = select i1 %2, ptr %1, ptr poison
;     ret ptr %3
;   }
;   define ptr @find() {
;     %copy = call ptr @warpway_static(ptr @HITS)
;     ret ptr %copy
;   }
;   declare ptr @warpway_state_pointer(i32)
;   Static { id: [48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 97, 98, 99, 100, 101, 102], align: 2, initial: [2, 1] }
