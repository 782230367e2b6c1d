; pass: simplify-addresses
; A narrow index is signed.
define ptr @field(ptr %p, i32 %i) {
  %field = getelementptr { i32, i32 }, ptr %p, i32 %i, i32 1
  ret ptr %field
}
; expect:
;   define ptr @field(ptr %p, i32 %i) {
;     %1 = sext i32 %i to i64
;     %2 = getelementptr [8 x i8], ptr %p, i64 %1
;     %field = getelementptr i8, ptr %2, i64 4
;     ret ptr %field
;   }
