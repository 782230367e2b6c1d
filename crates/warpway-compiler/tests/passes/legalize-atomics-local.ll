; pass: legalize-atomics
; PTX has no atomics on an item's own memory, which a `byval` parameter and a slot are. A buffer needs no test.
define internal void @count(ptr %counter) {
  %a = atomicrmw add ptr %counter, i32 1 monotonic
  ret void
}
define void @kernel(ptr %buffer, ptr byval(i32) %copied) "warpway-kernel" {
  call void @count(ptr %buffer)
  %b = atomicrmw add ptr %copied, i32 1 monotonic
  ret void
}
; expect:
;   define internal void @count(ptr %counter) {
;     %a = atomicrmw add ptr %counter, i32 1 monotonic, align 4
;     ret void
;   }
;   define void @kernel(ptr %buffer, ptr byval(i32) %copied) "warpway-kernel" {
;     call void @count(ptr %buffer)
;     %1 = call i1 @llvm.nvvm.isspacep.local(ptr %copied)
;     br i1 %1, label %special, label %usual
;   special:
;     %2 = load i32, ptr %copied, align 4
;     %3 = add i32 %2, 1
;     store i32 %3, ptr %copied, align 4
;     br label %5
;   usual:
;     %4 = atomicrmw add ptr %copied, i32 1 monotonic, align 4
;     br label %5
;   5:
;     %b = phi i32 [ %2, %special ], [ %4, %usual ]
;     ret void
;   }
