; What only a host has: unwinding, assembly, further arguments, labels as values, linkers' details.
; not through SPIR-V
; has 7 14 15: $"a\22group" = comdat any
; has 7 14 15: define linkonce_odr hidden i64 @grouped(i64 %x) unnamed_addr section ".text.grouped" comdat($"a\22group") align 32
; has 7 14 15: define dso_local i64 @f(
; has 7 14 15: @absent = extern_weak global i32
; has 7 14 15: @tentative = common local_unnamed_addr global i32 0
; has 7 14 15: module asm ".equ answer, 42"
; has 7 14 15: asm sideeffect "incq $0", "=r,0,~{flags}"(i64 %x)
; has 7 14 15: filter [1 x i8*]
; has 7 14 15: musttail call i64 @grouped
module asm ".equ answer, 42"

$"a\22group" = comdat any

@absent = extern_weak global i32
@tentative = common local_unnamed_addr global i32 0
@cell = global i64 11
@labels = constant [2 x ptr] [ptr blockaddress(@jump, %even), ptr blockaddress(@jump, %odd)]

define linkonce_odr hidden i64 @grouped(i64 %x) unnamed_addr section ".text.grouped" comdat($"a\22group") align 32 {
  %next = call i64 asm sideeffect "incq $0", "=r,0,~{flags}"(i64 %x)
  call void asm "incq $0", "=*m,*m"(ptr elementtype(i64) @cell, ptr elementtype(i64) @cell)
  ret i64 %next
}

define i64 @forward(i64 %x) {
  %y = musttail call i64 @grouped(i64 %x)
  ret i64 %y
}

define i64 @jump(i64 %x) {
  %bit = and i64 %x, 1
  %entry = getelementptr ptr, ptr @labels, i64 %bit
  %label = load ptr, ptr %entry
  indirectbr ptr %label, [label %even, label %odd]
even:
  ret i64 2
odd:
  ret i64 1
}

define i64 @second(i32 %count, ...) {
  %list = alloca { i32, i32, ptr, ptr }
  call void @llvm.va_start(ptr %list)
  %first = va_arg ptr %list, ptr
  %second = va_arg ptr %list, i64
  call void @llvm.va_end(ptr %list)
  ret i64 %second
}

define ptr @place() {
  ret ptr @cell
}

declare i32 @__gxx_personality_v0(...)

define dso_local i64 @f(i64 %x, i64 %y) personality ptr @__gxx_personality_v0 {
start:
  %count = and i64 %y, 15
  %room = alloca i32, i64 %count
  %forwarded = call i64 @forward(i64 %x)
  call void @put(i64 %forwarded)
  %jumped = call i64 @jump(i64 %x)
  call void @put(i64 %jumped)
  %second = call i64 (i32, ...) @second(i32 2, ptr %room, i64 %y)
  call void @put(i64 %second)
  %is.odd = trunc i64 %y to i1
  br i1 %is.odd, label %ask, label %join
ask:
  %found = invoke ptr @place() to label %join unwind label %pad
join:
  %either = phi ptr [ %found, %ask ], [ @tentative, %start ]
  %value = load i32, ptr %either
  %result = zext i32 %value to i64
  ret i64 %result
pad:
  %exception = landingpad { ptr, i32 } cleanup catch ptr @cell filter [1 x ptr] [ptr @cell]
  %id = call i32 @llvm.eh.typeid.for(ptr @cell)
  resume { ptr, i32 } %exception
}
