; pass: legalize-for-ptx
; `@outer` comes after `@pair` at first, and has to follow it to its new place.
@pair = internal constant [2 x ptr] [ptr @a, ptr getelementptr (i8, ptr @b, i64 1)], align 16
@outer = internal global ptr @pair, align 8
@a = internal constant i8 1, align 1
@b = internal constant i16 2, align 2
@after = internal constant ptr @a, align 8

define void @kernel(ptr %out) "warpway-kernel" {
start:
  store volatile ptr @outer, ptr %out
  store volatile ptr @after, ptr %out
  ret void
}
; expect:
;   @a = internal constant i8 1, align 1
;   @b = internal constant i16 2, align 2
;   @after = internal constant ptr @a, align 8
;   @pair = internal constant [2 x ptr] [ptr @a, ptr getelementptr (i8, ptr @b, i64 1)], align 16
;   @outer = internal global ptr @pair, align 8
;   define void @kernel(ptr %out) "warpway-kernel" {
;   start:
;     store volatile ptr @outer, ptr %out, align 8
;     store volatile ptr @after, ptr %out, align 8
;     ret void
;   }
