; The builtins of a plain function on the CPU. It is the only item of its grid, and its faults go
; to a record that all such functions of a program share.

@__warpway_fault = weak global [$FAULT x i8] zeroinitializer, align 8

define i64 @warpway_global_id(i32 %dimension) { ret i64 0 }
define i64 @warpway_group_id(i32 %dimension) { ret i64 0 }
define i64 @warpway_local_id(i32 %dimension) { ret i64 0 }
define i64 @warpway_group_size(i32 %dimension) { ret i64 1 }
define i64 @warpway_group_count(i32 %dimension) { ret i64 1 }
define i32 @warpway_worker() { ret i32 0 }

; Recursion may take 64 KiB of the caller's stack.
define i64 @warpway_state_word(i32 %slot) {
  %is.stack = icmp eq i32 %slot, 2
  %word = select i1 %is.stack, i64 65536, i64 0
  ret i64 %word
}

define ptr @warpway_state_pointer(i32 %slot) { ret ptr @__warpway_fault }

define void @warpway_opaque(ptr %pointer) {
  call void asm sideeffect "", "r,~{memory}"(ptr %pointer)
  ret void
}
