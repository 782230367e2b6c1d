; pass: unroll-array-loops
; An array that is also indexed by data stays in memory, so its loop stays too.
define i32 @counted(i32 %x, i64 %at) {
start:
  %w = alloca [3 x i32]
  br label %loop
loop:
  %t = phi i64 [ 0, %start ], [ %next, %loop ]
  %place = getelementptr i32, ptr %w, i64 %t
  store i32 %x, ptr %place
  %next = add i64 %t, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  %chosen = getelementptr i32, ptr %w, i64 2
  %value = load i32, ptr %chosen
  ret i32 %value
}
define i32 @by_data(i32 %x, i64 %at) {
start:
  %w = alloca [3 x i32]
  br label %loop
loop:
  %t = phi i64 [ 0, %start ], [ %next, %loop ]
  %place = getelementptr i32, ptr %w, i64 %t
  store i32 %x, ptr %place
  %next = add i64 %t, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  %chosen = getelementptr i32, ptr %w, i64 %at
  %value = load i32, ptr %chosen
  ret i32 %value
}
; expect:
;   define i32 @counted(i32 %x, i64 %at) {
;   start:
;     ret i32 %x
;   }
;   define i32 @by_data(i32 %x, i64 %at) {
;   start:
;     %w = alloca [3 x i32], align 4
;     br label %loop
;   loop:
;     %t = phi i64 [ 0, %start ], [ %next, %loop ]
;     %place = getelementptr i32, ptr %w, i64 %t
;     store i32 %x, ptr %place, align 4
;     %next = add i64 %t, 1
;     %more = icmp ult i64 %next, 3
;     br i1 %more, label %loop, label %done
;   done:
;     %chosen = getelementptr i32, ptr %w, i64 %at
;     %value = load i32, ptr %chosen, align 4
;     ret i32 %value
;   }
