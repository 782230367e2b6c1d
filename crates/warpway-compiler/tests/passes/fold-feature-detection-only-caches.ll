; pass: fold-feature-detection
; `@cache` is filled. `@limit` also ends with one constant store, but `cpuid` is not the reason.
@cache = global i32 -1
@limit = global i32 0

declare i32 @warpway.cpuid(i32, i32)

define i32 @kernel(i32 %x) "warpway-kernel" {
  %known = load i32, ptr @cache
  %features = call i32 @warpway.cpuid(i32 1, i32 2)
  store i32 %features, ptr @cache
  %limit = load i32, ptr @limit
  %nothing = sub i32 %x, %x
  store i32 %nothing, ptr @limit
  %sum = add i32 %known, %limit
  ret i32 %sum
}
; expect:
;   @limit = local_unnamed_addr global i32 0
;   define i32 @kernel(i32 %x) local_unnamed_addr "warpway-kernel" {
;     %limit = load i32, ptr @limit, align 4
;     store i32 0, ptr @limit, align 4
;     ret i32 %limit
;   }
