; pass: pack-printf-arguments
; The call whose count is used is left to be refused. The format is no constant, so it is checked.
declare i32 @printf(ptr, ...)
declare i32 @fprintf(ptr, ptr, ...)

define i32 @show(ptr %stream, ptr %format, i32 %n, double %x) {
  call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr %format, i32 %n, double %x)
  %count = call i32 (ptr, ...) @printf(ptr %format)
  ret i32 %count
}
; expect:
;   declare i32 @printf(ptr, ...)
;   declare i32 @fprintf(ptr, ptr, ...)
;   define i32 @show(ptr %stream, ptr %format, i32 %n, double %x) {
;     %1 = alloca [2 x i64], align 8
;     call void @__warpway_check_format(ptr %format)
;     %2 = sext i32 %n to i64
;     store i64 %2, ptr %1, align 8
;     %3 = bitcast double %x to i64
;     %4 = getelementptr i8, ptr %1, i64 8
;     store i64 %3, ptr %4, align 8
;     call void @__warpway_printf(ptr %stream, ptr %format, ptr %1, i64 2)
;     %count = call i32 (ptr, ...) @printf(ptr %format)
;     ret i32 %count
;   }
;   declare void @__warpway_check_format(ptr)
;   declare void @__warpway_printf(ptr, ptr, ptr, i64)
