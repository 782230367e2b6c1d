; pass: freeze-for-ptx
; PTX aligns `i256` to 32 bytes and the host to 16. Types that agree are left alone.
%wide = type { i8, i256 }
@table = constant %wide { i8 1, i256 2 }

define void @f(ptr %p, i32 %i, ptr byval(%wide) %copy) {
  %slot = alloca %wide
  %field = getelementptr %wide, ptr %p, i32 %i, i32 1
  %same = getelementptr { i8, i128 }, ptr %field, i32 %i, i32 1
  %whole = load %wide, ptr @table
  store %wide %whole, ptr %slot
  ret void
}
; expect:
;   %wide = type { i8, i256 }
;   @0 = private constant %wide zeroinitializer, align 16
;   @table = constant <{ [0 x i8], i8, [15 x i8], i256, [0 x i8] }> <{ [0 x i8] zeroinitializer, i8 1, [15 x i8] zeroinitializer, i256 2, [0 x i8] zeroinitializer }>, align 16
;   define void @f(ptr %p, i32 %i, ptr byval([48 x i8]) align 16 %copy) {
;     %slot = alloca [48 x i8], align 8
;     %1 = getelementptr i8, ptr %p, i64 16
;     %2 = sext i32 %i to i64
;     %3 = mul i64 %2, 48
;     %field = getelementptr i8, ptr %1, i64 %3
;     %same = getelementptr { i8, i128 }, ptr %field, i32 %i, i32 1
;     %4 = load i8, ptr @table, align 1
;     %5 = insertvalue %wide poison, i8 %4, 0
;     %6 = load i256, ptr getelementptr (i8, ptr @table, i64 16), align 1
;     %whole = insertvalue %wide %5, i256 %6, 1
;     %7 = extractvalue %wide %whole, 0
;     store i8 %7, ptr %slot, align 1
;     %8 = extractvalue %wide %whole, 1
;     %9 = getelementptr i8, ptr %slot, i64 16
;     store i256 %8, ptr %9, align 1
;     ret void
;   }
