; LLVM prescribes the types of its own lists, whatever else the module does with such entries.
; has 7 14 15: @llvm.global_ctors = appending global [2 x { i32, void ()*, i8* }]
; has 7 14 15: @llvm.global_dtors = appending global [1 x { i32, void ()*, i8* }]
; has 7 14 15: @llvm.used = appending global [2 x i8*]
; has 7 14 15: @llvm.compiler.used = appending global [1 x i8*]
; has 7 14 15: @alike = global { i32, i64*, i64* }
@state = global i64 1
@alike = global { i32, ptr, ptr } { i32 0, ptr @state, ptr @state }
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 100, ptr @first, ptr null },
  { i32, ptr, ptr } { i32 200, ptr @second, ptr @state }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @last, ptr null }]
@llvm.used = appending global [2 x ptr] [ptr @first, ptr @state], section "llvm.metadata"
@llvm.compiler.used = appending global [1 x ptr] [ptr @second], section "llvm.metadata"

define internal void @first() {
  store i64 20, ptr @state
  ret void
}

define internal void @second() {
  %old = load i64, ptr @state
  %new = mul i64 %old, 3
  store i64 %new, ptr @state
  ret void
}

define internal void @last() {
  %state = load i64, ptr @state
  call void @put(i64 %state)
  ret void
}

define i64 @f(i64 %x, i64 %y) {
  %state = load i64, ptr @state
  %result = add i64 %state, %x
  ret i64 %result
}
