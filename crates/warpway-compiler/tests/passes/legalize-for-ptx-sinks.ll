; pass: legalize-for-ptx
; Each block reads `tid.y` for itself, and extends the index where it makes an address of it.
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y()

define void @kernel(ptr %xs, ptr %ys, i32 %i, i1 %which) "warpway-kernel" {
start:
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %wide = sext i32 %i to i64
  br i1 %which, label %left, label %right
left:
  %x.at = getelementptr i32, ptr %xs, i64 %wide
  store volatile i32 %y, ptr %x.at
  ret void
right:
  %y.at = getelementptr [2 x i32], ptr %ys, i64 %wide
  store i32 %y, ptr %y.at
  ret void
}
; expect:
;   define void @kernel(ptr %xs, ptr %ys, i32 %i, i1 %which) "warpway-kernel" {
;   start:
;     br i1 %which, label %left, label %right
;   common.ret:
;     ret void
;   left:
;     %0 = sext i32 %i to i64
;     %x.at = getelementptr i32, ptr %xs, i64 %0
;     %1 = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
;     store volatile i32 %1, ptr %x.at, align 4
;     br label %common.ret
;   right:
;     %2 = sext i32 %i to i64
;     %y.at = getelementptr [2 x i32], ptr %ys, i64 %2
;     %3 = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
;     store i32 %3, ptr %y.at, align 4
;     br label %common.ret
;   }
