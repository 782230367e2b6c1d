; pass: check-stack
; Two functions that call each other share one check.
define void @kernel() "warpway-kernel" {
  call void @ping()
  ret void
}

define internal void @ping() {
  call void @pong()
  ret void
}

define internal void @pong() {
  call void @ping()
  ret void
}
; expect:
;   @warpway.text = private constant [67 x i8] c"stack overflow in `ping`: past {0} bytes; raise WARPWAY_STACK_SIZE\00", align 1
;   define void @kernel() "warpway-kernel" {
;     %1 = alloca i8, align 1
;     %2 = ptrtoint ptr %1 to i64
;     call void @ping(i64 %2)
;     ret void
;   }
;   declare dso_local void @0()
;   declare dso_local void @1()
;   declare i64 @warpway.stack_base()
;   declare i64 @warpway_state_word(i32)
;   declare void @warpway_fault(ptr, i64, i64, i64, i64)
;   define internal void @ping(i64 %stack_base) {
;     %1 = alloca i8, align 1
;     %2 = ptrtoint ptr %1 to i64
;     %3 = sub i64 %stack_base, %2
;     %4 = call i64 @llvm.abs.i64(i64 %3, i1 false)
;     %5 = call i64 @llvm.uadd.sat.i64(i64 %4, i64 0)
;     %6 = call i64 @warpway_state_word(i32 2)
;     %7 = icmp ugt i64 %5, %6
;     br i1 %7, label %overflow, label %8
;   8:
;     call void @pong(i64 %stack_base)
;     ret void
;   overflow:
;     call void @warpway_fault(ptr @warpway.text, i64 %6, i64 0, i64 0, i64 0)
;     unreachable
;   }
;   define internal void @pong(i64 %stack_base) {
;     call void @ping(i64 %stack_base)
;     ret void
;   }
