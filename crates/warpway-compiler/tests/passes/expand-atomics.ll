; pass: expand-atomics
; A byte is swapped within its word; a 32-bit addition stays.
define i8 @count(ptr %byte, ptr %word) {
start:
  %kept = atomicrmw add ptr %word, i32 1 monotonic
  %old = atomicrmw add ptr %byte, i8 1 acq_rel
  ret i8 %old
}
; expect:
;   define i8 @count(ptr %byte, ptr %word) {
;   start:
;     %kept = atomicrmw add ptr %word, i32 1 monotonic, align 4
;     %0 = ptrtoint ptr %byte to i64
;     %1 = and i64 %0, 3
;     %2 = sub i64 0, %1
;     %3 = getelementptr i8, ptr %byte, i64 %2
;     %4 = shl i64 %1, 3
;     %5 = trunc i64 %4 to i32
;     %6 = load atomic i32, ptr %3 monotonic, align 4
;     br label %retry
;   retry:
;     %7 = phi i32 [ %6, %start ], [ %15, %retry ]
;     %8 = lshr i32 %7, %5
;     %old = trunc i32 %8 to i8
;     %9 = add i8 %old, 1
;     %10 = xor i8 %old, %9
;     %11 = zext i8 %10 to i32
;     %12 = shl i32 %11, %5
;     %13 = xor i32 %7, %12
;     %14 = cmpxchg ptr %3, i32 %7, i32 %13 acq_rel acquire, align 4
;     %15 = extractvalue { i32, i1 } %14, 0
;     %16 = extractvalue { i32, i1 } %14, 1
;     br i1 %16, label %17, label %retry
;   17:
;     ret i8 %old
;   }
