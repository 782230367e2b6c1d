; Types are found through fields, initialisers and function pointers, and cast where uses disagree.
; has 7 14 15: %node = type { i64, %node* }
; has 7 14 15: %shape = type { i64 (i64)*, i8* }
; has 7 14 15: @table = constant [2 x i64 (i64)*] [i64 (i64)* @double, i64 (i64)* @negate]
; has 7 14 15: @names = constant [2 x i8*]
; has 7 14 15: define i64 @sum(%node* %first)
; has 7 14 15: define i64 @apply(i64 (i64)* %function, i64 %x)
; has 7 14 15: %holder = type { i32, float* }
%node = type { i64, ptr }
%shape = type { ptr, ptr }
%holder = type { i32, ptr }
%inner = type { ptr }
%outer = type { [2 x %inner] }

@last = global %node { i64 5, ptr null }
@head = global %node { i64 7, ptr @last }
@table = constant [2 x ptr] [ptr @double, ptr @negate]
@short = constant [2 x i8] c"a\00"
@long = constant [4 x i8] c"bcd\00"
@names = constant [2 x ptr] [ptr @short, ptr @long]
@circle = constant %shape { ptr @negate, ptr @long }
@mixed = constant [2 x ptr] [ptr @double, ptr @head]
@itself = global ptr @itself
@ring = global { ptr, i64 } { ptr @ring, i64 3 }
@nested = global %outer zeroinitializer
@distance = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @long to i64), i64 ptrtoint (ptr @distance to i64)) to i32)

define i64 @double(i64 %x) {
  %twice = shl i64 %x, 1
  ret i64 %twice
}

define i64 @negate(i64 %x) {
  %negated = sub i64 0, %x
  ret i64 %negated
}

define i64 @apply(ptr %function, i64 %x) {
  %y = call i64 %function(i64 %x)
  ret i64 %y
}

define i64 @sum(ptr %first) {
start:
  br label %loop
loop:
  %node = phi ptr [ %first, %start ], [ %next, %loop ]
  %total = phi i64 [ 0, %start ], [ %more, %loop ]
  %value = load i64, ptr %node
  %more = add i64 %total, %value
  %link = getelementptr %node, ptr %node, i64 0, i32 1
  %next = load ptr, ptr %link
  %is.last = icmp eq ptr %next, null
  br i1 %is.last, label %done, label %loop
done:
  ret i64 %more
}

; The optimiser has left only a byte offset to say which field this is.
define float @held(ptr byval(%holder) %holder) {
  %field = getelementptr i8, ptr %holder, i64 8
  %pointer = load ptr, ptr %field
  %value = load float, ptr %pointer
  ret float %value
}

; A type may point at an array that holds it.
define ptr @sibling(ptr %inner) {
  %field = getelementptr %inner, ptr %inner, i64 0, i32 0
  %pair = load ptr, ptr %field
  %second = getelementptr [2 x %inner], ptr %pair, i64 0, i64 1
  ret ptr %second
}

define { ptr, i64 } @slice(ptr %start, i64 %length) {
  %one = insertvalue { ptr, i64 } poison, ptr %start, 0
  %two = insertvalue { ptr, i64 } %one, i64 %length, 1
  ret { ptr, i64 } %two
}

define i64 @f(i64 %x, i64 %y) {
start:
  %float = alloca float
  %word = alloca i32
  %holder = alloca %holder
  %bit = and i64 %x, 1
  %entry = getelementptr [2 x ptr], ptr @table, i64 0, i64 %bit
  %function = load ptr, ptr %entry
  %applied = call i64 @apply(ptr %function, i64 %y)
  call void @put(i64 %applied)
  %total = call i64 @sum(ptr @head)
  call void @put(i64 %total)
  store float 1.5, ptr %float
  store i32 77, ptr %word
  br label %choose

; A value is used, and cast, in a block that is written before its own.
join:
  %either = phi ptr [ %float, %choose ], [ %float, %choose ], [ %word, %other ]
  %bits = load i32, ptr %either
  %again = load i16, ptr %later
  %field = getelementptr i8, ptr %holder, i64 8
  store ptr %either, ptr %field
  %held = call float @held(ptr byval(%holder) %holder)
  call void @put.float(float %held)
  %slice = call { ptr, i64 } @slice(ptr @ring, i64 %x)
  %ring = extractvalue { ptr, i64 } %slice, 0
  %whole = load { ptr, i64 }, ptr %ring
  %same = extractvalue { ptr, i64 } %whole, 0
  %self = load ptr, ptr @itself
  %twice = load ptr, ptr %self
  %is.same = icmp eq ptr %same, %twice
  %three = load i64, ptr @last
  %wide = zext i32 %bits to i64
  %narrow = zext i16 %again to i64
  %both = add i64 %wide, %narrow
  %result = select i1 %is.same, i64 %three, i64 %both
  ret i64 %result

choose:
  %later = select i1 true, ptr %word, ptr %float
  %way = and i64 %y, 3
  switch i64 %way, label %other [ i64 0, label %join  i64 2, label %join ]
other:
  br label %join
}
