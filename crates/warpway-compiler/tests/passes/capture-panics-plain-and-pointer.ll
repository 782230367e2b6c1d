; pass: capture-panics
; A number is recorded as a word. A formatter that follows a pointer has to run on the device.
@template = private constant [4 x i8] c"\C0\C0\00\00"
@at = private constant [24 x i8] zeroinitializer

declare void @__warpway_panic(ptr, ptr, ptr)

define internal i1 @"<u32 as core::fmt::Display>::fmt"(ptr %value, ptr %f) {
  %x = load i32, ptr %value, align 4
  %failed = icmp eq i32 %x, 0
  ret i1 %failed
}

define internal i1 @boxed(ptr %value, ptr %f) {
  %inner = load ptr, ptr %value
  %failed = call i1 @"<u32 as core::fmt::Display>::fmt"(ptr %inner, ptr %f)
  ret i1 %failed
}

define void @kernel(ptr %x, ptr %box) "warpway-kernel" {
  %arguments = alloca [32 x i8]
  %first = getelementptr i8, ptr %arguments, i64 8
  %value = getelementptr i8, ptr %arguments, i64 16
  %second = getelementptr i8, ptr %arguments, i64 24
  store ptr %x, ptr %arguments
  store ptr @"<u32 as core::fmt::Display>::fmt", ptr %first
  store ptr %box, ptr %value
  store ptr @boxed, ptr %second
  call void @__warpway_panic(ptr @template, ptr %arguments, ptr @at)
  unreachable
}
; expect:
;   @template = private constant [4 x i8] c"\C0\C0\00\00"
;   @at = private constant [24 x i8] zeroinitializer
;   @warpway.text = private constant [3 x i8] c"\020\00", align 1
;   declare void @__warpway_panic(ptr, ptr, ptr)
;   define internal i1 @"<u32 as core::fmt::Display>::fmt"(ptr %value, ptr %f) {
;     %x = load i32, ptr %value, align 4
;     %failed = icmp eq i32 %x, 0
;     ret i1 %failed
;   }
;   define internal i1 @boxed(ptr %value, ptr %f) {
;     %inner = load ptr, ptr %value, align 8
;     %failed = call i1 @"<u32 as core::fmt::Display>::fmt"(ptr %inner, ptr %f)
;     ret i1 %failed
;   }
;   define void @kernel(ptr %x, ptr %box) "warpway-kernel" {
;     %1 = alloca [24 x i8], align 8
;     %2 = alloca [32 x i8], align 8
;     %3 = alloca [16 x i8], align 8
;     %arguments = alloca [32 x i8], align 1
;     %first = getelementptr i8, ptr %arguments, i64 8
;     %value = getelementptr i8, ptr %arguments, i64 16
;     %second = getelementptr i8, ptr %arguments, i64 24
;     store ptr %x, ptr %arguments, align 8
;     store ptr @"<u32 as core::fmt::Display>::fmt", ptr %first, align 8
;     store ptr %box, ptr %value, align 8
;     store ptr @boxed, ptr %second, align 8
;     %4 = load i32, ptr %x, align 4
;     %5 = freeze i32 %4
;     %6 = zext i32 %5 to i64
;     %7 = call i32 @warpway_site(ptr @warpway.text)
;     %8 = call ptr @__warpway_claim(i32 %7)
;     call void @__warpway_put_word(ptr %8, i64 0, i64 %6)
;     call void @__warpway_put_position(ptr %8)
;     store ptr %3, ptr %2, align 8
;     %9 = getelementptr i8, ptr %2, i64 8
;     store ptr @__warpway_format_nothing, ptr %9, align 8
;     store ptr %box, ptr %1, align 8
;     %10 = getelementptr i8, ptr %1, i64 8
;     store ptr @boxed, ptr %10, align 8
;     %11 = getelementptr i8, ptr %1, i64 16
;     store ptr %3, ptr %11, align 8
;     %12 = getelementptr i8, ptr %2, i64 16
;     store ptr %1, ptr %12, align 8
;     %13 = getelementptr i8, ptr %12, i64 8
;     store ptr @__warpway_format_piece, ptr %13, align 8
;     call void @__warpway_put_pieces(ptr %8, ptr %3, ptr @template, ptr %2)
;     call void @warpway_unwind()
;     unreachable
;   }
;   declare i32 @warpway_site(ptr)
;   declare ptr @__warpway_claim(i32)
;   declare void @__warpway_put_word(ptr, i64, i64)
;   declare void @__warpway_put_position(ptr)
;   declare i1 @__warpway_format_nothing(ptr, ptr)
;   declare i1 @__warpway_format_piece(ptr, ptr)
;   declare void @__warpway_put_pieces(ptr, ptr, ptr, ptr)
;   declare void @warpway_unwind()
;   @template = private constant [4 x i8] c"\C0\C0\00\00"
;   @at = private constant [24 x i8] zeroinitializer
;   declare void @__warpway_panic(ptr, ptr, ptr)
;   define internal i1 @"<u32 as core::fmt::Display>::fmt"(ptr %value, ptr %f) {
;     %x = load i32, ptr %value, align 4
;     %failed = icmp eq i32 %x, 0
;     ret i1 %failed
;   }
;   define internal i1 @boxed(ptr %value, ptr %f) {
;     %inner = load ptr, ptr %value, align 8
;     %failed = call i1 @"<u32 as core::fmt::Display>::fmt"(ptr %inner, ptr %f)
;     ret i1 %failed
;   }
;   define internal void @kernel(ptr %x, ptr %box) {
;     %arguments = alloca [32 x i8], align 1
;     %first = getelementptr i8, ptr %arguments, i64 8
;     %value = getelementptr i8, ptr %arguments, i64 16
;     %second = getelementptr i8, ptr %arguments, i64 24
;     store ptr %x, ptr %arguments, align 8
;     store ptr @"<u32 as core::fmt::Display>::fmt", ptr %first, align 8
;     store ptr %box, ptr %value, align 8
;     store ptr @boxed, ptr %second, align 8
;     call void @__warpway_panic(ptr @template, ptr %arguments, ptr @at)
;     unreachable
;   }
;   define void @warpway.reporter(ptr %0, i32 %1) "warpway-kernel" {
;   start:
;     %2 = alloca [32 x i8], align 8
;     %3 = alloca [8 x i8], align 128
;     %4 = alloca [16 x i8], align 8
;     switch i32 %1, label %unknown [
;       i32 0, label %case
;     ]
;   unknown:
;     ret void
;   case:
;     %5 = call i64 @__warpway_get_word(ptr %0, i64 0)
;     store i64 %5, ptr %3, align 8
;     store ptr %3, ptr %2, align 8
;     %6 = getelementptr i8, ptr %2, i64 8
;     store ptr @"<u32 as core::fmt::Display>::fmt", ptr %6, align 8
;     %7 = getelementptr i8, ptr %2, i64 16
;     store ptr %4, ptr %7, align 8
;     %8 = getelementptr i8, ptr %2, i64 24
;     store ptr @__warpway_format_recorded, ptr %8, align 8
;     call void @__warpway_start_pieces(ptr %4, ptr %0, i64 0)
;     call void @__warpway_panic(ptr @template, ptr %2, ptr @at)
;     unreachable
;   }
;   declare i64 @__warpway_get_word(ptr, i64)
;   declare i1 @__warpway_format_recorded(ptr, ptr)
;   declare void @__warpway_start_pieces(ptr, ptr, i64)
