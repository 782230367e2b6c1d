; pass: dispatch-indirect-calls
; Only a function of the call's type gets a case.
@table = constant [2 x ptr] [ptr @same, ptr @other]

define i32 @same(i32 %x) {
  ret i32 %x
}

define void @other() {
  ret void
}

define i32 @caller(ptr %pointer) {
  %y = call i32 %pointer(i32 1)
  ret i32 %y
}
; expect:
;   @table = constant [2 x ptr] [ptr inttoptr (i64 4096 to ptr), ptr inttoptr (i64 4112 to ptr)]
;   @warpway.text = private constant [82 x i8] c"called a function pointer that is invalid, or that has another type than the call\00", align 1
;   define i32 @same(i32 %x) {
;     ret i32 %x
;   }
;   define void @other() {
;     ret void
;   }
;   define i32 @caller(ptr %pointer) {
;     %y = call i32 @warpway.dispatch(i32 1, ptr %pointer)
;     ret i32 %y
;   }
;   define internal i32 @warpway.dispatch(i32 %0, ptr %1) {
;   start:
;     %2 = ptrtoint ptr %1 to i64
;     switch i64 %2, label %invalid [
;       i64 4096, label %case
;     ]
;   invalid:
;     call void @warpway_fault(ptr @warpway.text, i64 0, i64 0, i64 0, i64 0)
;     unreachable
;   case:
;     %3 = call i32 @same(i32 %0)
;     ret i32 %3
;   }
;   declare void @warpway_fault(ptr, i64, i64, i64, i64)
