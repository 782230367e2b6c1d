; pass: capture-panics
; A fixed message with a `usize` needs no reporter.
@file = private constant [4 x i8] c"a.rs"
@at = private constant <{ ptr, [16 x i8] }> <{ ptr @file, [16 x i8] c"\04\00\00\00\00\00\00\00\07\00\00\00\09\00\00\00" }>
@template = private constant [9 x i8] c"\06index \C0\00"
@fixed = private constant [4 x i8] c"oops"
declare void @__warpway_panic(ptr, ptr, ptr) noreturn
define i1 @_RNvXsi_NtNtNtCs1_4core3fmt3num3impjNtNtCs1_4core3fmt7Display3fmt(ptr %value, ptr %formatter) {
  ret i1 false
}
define void @_RNvNtCs1_4core9panicking5check(i64 %index, ptr %at) noreturn {
  %value = alloca i64
  %arguments = alloca [16 x i8]
  store i64 %index, ptr %value
  store ptr %value, ptr %arguments
  %second = getelementptr i8, ptr %arguments, i64 8
  store ptr @_RNvXsi_NtNtNtCs1_4core3fmt3num3impjNtNtCs1_4core3fmt7Display3fmt, ptr %second
  call void @__warpway_panic(ptr @template, ptr %arguments, ptr %at)
  unreachable
}
define void @k(i64 %i, i1 %c) "warpway-kernel" {
  br i1 %c, label %one, label %other
one:
  call void @_RNvNtCs1_4core9panicking5check(i64 %i, ptr @at)
  unreachable
other:
  call void @__warpway_panic(ptr @fixed, ptr inttoptr (i64 9 to ptr), ptr @at)
  unreachable
}
; expect:
;   @file = private constant [4 x i8] c"a.rs"
;   @at = private constant <{ ptr, [16 x i8] }> <{ ptr @file, [16 x i8] c"\04\00\00\00\00\00\00\00\07\00\00\00\09\00\00\00" }>
;   @template = private constant [9 x i8] c"\06index \C0\00"
;   @fixed = private constant [4 x i8] c"oops"
;   @warpway.text = private constant [20 x i8] c"\03a.rs:7:9\03index {0}\00", align 1
;   @warpway.text.1 = private constant [15 x i8] c"\03a.rs:7:9\03oops\00", align 1
;   declare void @__warpway_panic(ptr, ptr, ptr) noreturn
;   define i1 @_RNvXsi_NtNtNtCs1_4core3fmt3num3impjNtNtCs1_4core3fmt7Display3fmt(ptr %value, ptr %formatter) {
;     ret i1 false
;   }
;   define void @_RNvNtCs1_4core9panicking5check(i64 %index, ptr %at) noreturn {
;     %value = alloca i64, align 8
;     %arguments = alloca [16 x i8], align 1
;     store i64 %index, ptr %value, align 4
;     store ptr %value, ptr %arguments, align 8
;     %second = getelementptr i8, ptr %arguments, i64 8
;     store ptr @_RNvXsi_NtNtNtCs1_4core3fmt3num3impjNtNtCs1_4core3fmt7Display3fmt, ptr %second, align 8
;     call void @__warpway_panic(ptr @template, ptr %arguments, ptr %at)
;     unreachable
;   }
;   define void @k(i64 %i, i1 %c) "warpway-kernel" {
;     br i1 %c, label %one, label %other
;   one:
;     call void @warpway_fault(ptr @warpway.text, i64 %i, i64 0, i64 0, i64 0)
;     unreachable
;   other:
;     call void @warpway_fault(ptr @warpway.text.1, i64 0, i64 0, i64 0, i64 0)
;     unreachable
;   }
;   declare void @warpway_fault(ptr, i64, i64, i64, i64)
