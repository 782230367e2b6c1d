
; Prints what `@f` returns for pairs of all magnitudes, of which the second is not zero.
declare i32 @putchar(i32)

define void @put(i64 %value) {
start:
  br label %digit
digit:
  %shift = phi i64 [ 60, %start ], [ %next, %digit ]
  %shifted = lshr i64 %value, %shift
  %cut = trunc i64 %shifted to i32
  %nibble = and i32 %cut, 15
  %is.letter = icmp ugt i32 %nibble, 9
  %base = select i1 %is.letter, i32 87, i32 48
  %character = add i32 %base, %nibble
  call i32 @putchar(i32 %character)
  %next = sub i64 %shift, 4
  %is.last = icmp eq i64 %shift, 0
  br i1 %is.last, label %done, label %digit
done:
  call i32 @putchar(i32 10)
  ret void
}

define void @put.double(double %value) {
  %bits = bitcast double %value to i64
  %is.nan = fcmp uno double %value, %value
  %shown = select i1 %is.nan, i64 -1, i64 %bits
  call void @put(i64 %shown)
  ret void
}

define void @put.float(float %value) {
  %wide = fpext float %value to double
  call void @put.double(double %wide)
  ret void
}

define i32 @main() {
start:
  br label %pair
pair:
  %i = phi i64 [ 0, %start ], [ %next, %pair ]
  %spread = mul i64 %i, -7046029254386353131
  %squared = mul i64 %spread, %spread
  %mixed = lshr i64 %squared, 29
  %scrambled = xor i64 %squared, %mixed
  %far = and i64 %mixed, 47
  %x = ashr i64 %spread, %far
  %near = and i64 %i, 63
  %small = ashr i64 %scrambled, %near
  %is.zero = icmp eq i64 %small, 0
  %y = select i1 %is.zero, i64 1, i64 %small
  %result = call i64 @f(i64 %x, i64 %y)
  call void @put(i64 %result)
  %next = add i64 %i, 1
  %is.last = icmp eq i64 %next, 512
  br i1 %is.last, label %done, label %pair
done:
  ret i32 0
}
