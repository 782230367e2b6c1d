; pass: run-constructors
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @late, ptr null }, { i32, ptr, ptr } { i32 101, ptr @early, ptr null }]
declare void @late()
declare void @early()
define void @kernel() "warpway-kernel" {
  %slot = alloca i32
  ret void
}
; expect:
;   @0 = private global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @late, ptr null }, { i32, ptr, ptr } { i32 101, ptr @early, ptr null }]
;   @warpway.constructed = internal global i32 0, align 4
;   @warpway.text = private constant [52 x i8] c"the kernel's constructors have not run to their end\00", align 1
;   declare void @late()
;   declare void @early()
;   define void @kernel() "warpway-kernel" {
;     %slot = alloca i32, align 4
;     %1 = call i64 @warpway_state_word(i32 6)
;     %2 = icmp ne i64 %1, 0
;     br i1 %2, label %first, label %later
;   first:
;     call void @warpway.construct()
;     store i32 1, ptr @warpway.constructed, align 4
;     ret void
;   later:
;     %3 = load i32, ptr @warpway.constructed, align 4
;     %4 = icmp ne i32 %3, 0
;     br i1 %4, label %5, label %early
;   early:
;     call void @warpway_fault(ptr @warpway.text, i64 0, i64 0, i64 0, i64 0)
;     unreachable
;   5:
;     ret void
;   }
;   define internal void @warpway.construct() noinline {
;   start:
;     call void @early()
;     call void @late()
;     ret void
;   }
;   declare i64 @warpway_state_word(i32)
;   declare void @warpway_fault(ptr, i64, i64, i64, i64)
