; pass: expand-memory-operations
; A short move loads all before it stores; a long one loops, in the direction that is safe.
define void @move(ptr %to, ptr %from, i64 %count) {
  call void @llvm.memmove.p0.p0.i64(ptr align 4 %to, ptr align 8 %from, i64 8, i1 false)
  %bytes = shl i64 %count, 1
  call void @llvm.memmove.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 %bytes, i1 false)
  call void @llvm.memset.p0.i64(ptr align 2 %to, i8 1, i64 2, i1 false)
  ret void
}
; expect:
;   define void @move(ptr %to, ptr %from, i64 %count) {
;     %1 = load i32, ptr %from, align 4
;     %2 = getelementptr i8, ptr %from, i64 4
;     %3 = load i32, ptr %2, align 4
;     store i32 %1, ptr %to, align 4
;     %4 = getelementptr i8, ptr %to, i64 4
;     store i32 %3, ptr %4, align 4
;     %bytes = shl i64 %count, 1
;     %5 = lshr i64 %bytes, 1
;     %6 = icmp ugt ptr %to, %from
;     call void @warpway.copy.16.2(ptr %to, ptr %from, i64 %5, i1 %6)
;     store i16 257, ptr %to, align 2
;     ret void
;   }
;   define internal void @warpway.copy.16.2(ptr %to, ptr %from, i64 %count, i1 %backwards) {
;   start:
;     %last = sub i64 %count, 1
;     %first = select i1 %backwards, i64 %last, i64 0
;     %step = select i1 %backwards, i64 -1, i64 1
;     br label %test
;   test:
;     %at = phi i64 [ %first, %start ], [ %next, %body ]
;     %more = icmp ult i64 %at, %count
;     br i1 %more, label %body, label %end
;   body:
;     %source = getelementptr i16, ptr %from, i64 %at
;     %target = getelementptr i16, ptr %to, i64 %at
;     %word = load i16, ptr %source, align 2
;     store i16 %word, ptr %target, align 2
;     %next = add i64 %at, %step
;     br label %test
;   end:
;     ret void
;   }
