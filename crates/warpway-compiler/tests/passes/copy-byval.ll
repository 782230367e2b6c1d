; pass: copy-byval
; The callee's store must not reach the caller's value.
define void @change(ptr byval([24 x i8]) align 8 %value) {
  store i8 1, ptr %value
  ret void
}
define void @caller(ptr %original) {
  call void @change(ptr byval([24 x i8]) align 8 %original)
  ret void
}
; expect:
;   define void @change(ptr %value) {
;     %1 = alloca [24 x i8], align 8
;     call void @llvm.memcpy.p0.p0.i64(ptr align 8 %1, ptr align 1 %value, i64 24, i1 false)
;     store i8 1, ptr %1, align 1
;     ret void
;   }
;   define void @caller(ptr %original) {
;     call void @change(ptr %original)
;     ret void
;   }
