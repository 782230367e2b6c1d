; pass: pool-constants
; `@names` points to `@name`, so both are in the pool. The text of a fault stays.
@name = constant [3 x i8] c"yes"
@names = constant [2 x ptr] [ptr @name, ptr getelementptr (i8, ptr @name, i64 1)]
@text = constant [3 x i8] c"no\00"

declare void @warpway_fault(ptr, i64, i64, i64, i64)

define void @kernel(ptr %result) "warpway-kernel" {
  store ptr getelementptr (i8, ptr @names, i64 8), ptr %result
  call void @warpway_fault(ptr @text, i64 0, i64 0, i64 0, i64 0)
  unreachable
}
; expect:
;   @name = constant [3 x i8] c"yes"
;   @names = constant [2 x ptr] [ptr @name, ptr getelementptr (i8, ptr @name, i64 1)]
;   @text = constant [3 x i8] c"no\00"
;   declare void @warpway_fault(ptr, i64, i64, i64, i64)
;   define void @kernel(ptr %result) "warpway-kernel" {
;     %1 = call ptr @warpway_state_pointer(i32 8)
;     %2 = getelementptr i8, ptr %1, i64 8
;     %3 = freeze ptr %2
;     %4 = getelementptr i8, ptr %3, i64 8
;     store ptr %4, ptr %result, align 8
;     call void @warpway_fault(ptr @text, i64 0, i64 0, i64 0, i64 0)
;     unreachable
;   }
;   declare ptr @warpway_state_pointer(i32)
;   Static { id: [37, 188, 38, 145, 76, 21, 164, 87, 126, 228, 97, 209, 42, 25, 64, 250], align: 8, initial: [121, 101, 115, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 
