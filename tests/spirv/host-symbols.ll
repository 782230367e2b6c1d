; Linkage, cycles among variables, a struct that points to itself, an alias and destructors.
; expect: target triple = "x86_64-unknown-linux-gnu"
; expect: @outside = external global i32
; expect: define linkonce_odr i64 @shared(
; expect: define i64 @other_name(
; expect: define internal void @unused(
; expect: @llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 9, ptr @unused, ptr null }]
; expect: (ptr sret(%node) %node, i8 signext -1)
; expect: call i32 (ptr, ...) @printf(
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%node = type { ptr, i64 }
@first = internal constant %node { ptr @second, i64 4 }
@second = internal constant %node { ptr @first, i64 5 }
@outside = external global i32
@format = private constant [4 x i8] c"%d\0A\00"
@other_name = alias i64 (ptr), ptr @shared
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 9, ptr @unused, ptr null }]

declare i32 @printf(ptr, ...)

define internal void @unused() {
  %number = load i32, ptr @outside
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret void
}

define linkonce_odr i64 @shared(ptr %node) {
  %link = getelementptr %node, ptr %node, i64 0, i32 0
  %next = load ptr, ptr %link
  %field = getelementptr %node, ptr %next, i64 0, i32 1
  %number = load i64, ptr %field
  ret i64 %number
}

define void @indirect(ptr %f, ptr %node) {
  call void %f(ptr sret(%node) %node, i8 signext -1)
  ret void
}
