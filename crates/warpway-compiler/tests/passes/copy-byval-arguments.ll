; pass: copy-byval-arguments
; The callee may change its copy, which keeps the alignment.
define internal void @change(ptr byval([24 x i8]) align 16 %value) {
  store i8 1, ptr %value
  ret void
}
define void @caller(ptr %value) {
  tail call void @change(ptr byval([24 x i8]) align 16 %value)
  ret void
}
; expect:
;   define internal void @change(ptr align 16 %value) {
;     store i8 1, ptr %value, align 1
;     ret void
;   }
;   define void @caller(ptr %value) {
;     %1 = alloca [24 x i8], align 16
;     call void @llvm.memcpy.p0.p0.i64(ptr align 1 %1, ptr align 1 %value, i64 24, i1 false)
;     call void @change(ptr align 16 %1)
;     ret void
;   }
