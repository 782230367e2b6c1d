; Constructors that LLVM cannot evaluate, because of their loop. The second must see the first's work.
@squares = internal global [16 x i64] zeroinitializer, align 8
@middle = internal global ptr null, align 8
@runs = internal global i64 0, align 8
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @point, ptr null }, { i32, ptr, ptr } { i32 101, ptr @fill, ptr null }]
define internal void @fill() {
start:
  %before = atomicrmw add ptr @runs, i64 1 monotonic
  br label %next
next:
  %i = phi i64 [ 0, %start ], [ %after, %next ]
  %square = mul i64 %i, %i
  %at = getelementptr i64, ptr @squares, i64 %i
  store i64 %square, ptr %at
  %after = add i64 %i, 1
  %more = icmp ult i64 %after, 16
  br i1 %more, label %next, label %end
end:
  ret void
}
define internal void @point() {
  %nine = load i64, ptr getelementptr (i64, ptr @squares, i64 3)
  %at = getelementptr i64, ptr @squares, i64 %nine
  store ptr %at, ptr @middle
  ret void
}
define i64 @f(i64 %x, i64 %y) {
  %i = and i64 %x, 3
  %from = load ptr, ptr @middle
  %at = getelementptr i64, ptr %from, i64 %i
  %square = load i64, ptr %at
  %runs = load i64, ptr @runs
  %r = mul i64 %square, %runs
  ret i64 %r
}
