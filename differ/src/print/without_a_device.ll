@x = internal global i64 0

; The launch has no fault.
define internal void @warpway_fault(ptr, i64, i64, i64, i64) {
  unreachable
}

define i64 @f(i64, i64) {
start:
  %values = alloca [3 x i64]
  store [3 x i64] [i64 0, i64 $B, i64 0], ptr %values
  %x = load i64, ptr @x
  %is.item = icmp ult i64 %x, $WIDTH
  br i1 %is.item, label %item, label %word
item:
  call void @kernel(ptr @input.words, i64 $LENGTH, ptr @output.words, ptr @counters.words, i64 $A, ptr byval([3 x i64]) align 8 %values)
  %next.x = add i64 %x, 1
  store i64 %next.x, ptr @x
  br label %word
word:
  %index = phi i64 [ 0, %start ], [ 0, %item ], [ %next.index, %word ]
  %hash = phi i64 [ 0, %start ], [ 0, %item ], [ %next.hash, %word ]
  %at = getelementptr i32, ptr @output.words, i64 %index
  %narrow = load i32, ptr %at
  %wide = zext i32 %narrow to i64
  %scaled = mul i64 %hash, 31
  %next.hash = add i64 %scaled, %wide
  %next.index = add i64 %index, 1
  %more.words = icmp ult i64 %next.index, $WORDS
  br i1 %more.words, label %word, label %end
end:
  ret i64 %next.hash
}
