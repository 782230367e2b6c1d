; pass: replace-std-services
; A wake finds nobody, a wait is a fault, and another system call is left to be refused.
declare i64 @syscall(i64, ...)

define i64 @lock(ptr %word) {
  %woken = call i64 (i64, ...) @syscall(i64 202, ptr %word, i32 129, i32 1)
  %id = call i64 (i64, ...) @syscall(i64 186, i64 %woken)
  %waited = call i64 (i64, ...) @syscall(i64 202, ptr %word, i32 137, i32 2)
  ret i64 %waited
}
; expect:
;   @warpway.text = private constant [55 x i8] c"deadlock: waited for a lock or signal that cannot come\00", align 1
;   declare i64 @syscall(i64, ...)
;   define i64 @lock(ptr %word) {
;     %id = call i64 (i64, ...) @syscall(i64 186, i64 0)
;     call void @warpway_fault(ptr @warpway.text, i64 0, i64 0, i64 0, i64 0)
;     unreachable
;   1:                                                ; No predecessors!
;     ret i64 poison
;   }
;   declare void @warpway_fault(ptr, i64, i64, i64, i64)
