; pass: expand-constants
; Two edges from one block must get the same value.
@table = constant [2 x i32] [i32 1, i32 2]
define i64 @address(i1 %either) {
start:
  br i1 %either, label %end, label %end
end:
  %at = phi ptr [ getelementptr (i8, ptr @table, i64 4), %start ], [ getelementptr (i8, ptr @table, i64 4), %start ]
  ret i64 ptrtoint (ptr @table to i64)
}
; expect:
;   @table = constant [2 x i32] [i32 1, i32 2]
;   define i64 @address(i1 %either) {
;   start:
;     %0 = freeze ptr @table
;     %1 = getelementptr i8, ptr %0, i64 4
;     br i1 %either, label %end, label %end
;   end:
;     %at = phi ptr [ %1, %start ], [ %1, %start ]
;     %2 = freeze ptr @table
;     %3 = ptrtoint ptr %2 to i64
;     ret i64 %3
;   }
