; pass: pack-printf-arguments
; A position is left for validation to refuse; a dollar sign in plain text is not.
@position = constant [5 x i8] c"%1$d\00"
@plain = constant [6 x i8] c"%%1$d\00"

declare i32 @printf(ptr, ...)

define void @f() {
  call i32 (ptr, ...) @printf(ptr @position, i32 1)
  call i32 (ptr, ...) @printf(ptr @plain)
  ret void
}
; expect:
;   @position = constant [5 x i8] c"%1$d\00"
;   @plain = constant [6 x i8] c"%%1$d\00"
;   declare i32 @printf(ptr, ...)
;   define void @f() {
;     %1 = alloca [1 x i64], align 8
;     %2 = call i32 (ptr, ...) @printf(ptr @position, i32 1)
;     call void @__warpway_printf(ptr inttoptr (i64 16 to ptr), ptr @plain, ptr %1, i64 0)
;     ret void
;   }
;   declare void @__warpway_printf(ptr, ptr, ptr, i64)
