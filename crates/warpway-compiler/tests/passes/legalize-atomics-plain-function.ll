; pass: legalize-atomics
; The caller of a plain function may pass a pointer to its own stack.
define void @count(ptr %counter) "warpway-kernel" "warpway-plain" {
  %a = atomicrmw add ptr %counter, i32 1 monotonic
  ret void
}
; expect:
;   define void @count(ptr %counter) "warpway-kernel" "warpway-plain" {
;     %1 = call i1 @llvm.nvvm.isspacep.local(ptr %counter)
;     br i1 %1, label %special, label %usual
;   special:
;     %2 = load i32, ptr %counter, align 4
;     %3 = add i32 %2, 1
;     store i32 %3, ptr %counter, align 4
;     br label %5
;   usual:
;     %4 = atomicrmw add ptr %counter, i32 1 monotonic, align 4
;     br label %5
;   5:
;     %a = phi i32 [ %2, %special ], [ %4, %usual ]
;     ret void
;   }
