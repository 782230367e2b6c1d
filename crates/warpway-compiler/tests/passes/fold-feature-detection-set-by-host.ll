; pass: fold-feature-detection
; This would be a cache, but host code elsewhere in the program sets it.
@level = global i32 -1, section "warpway.set_by_host"

declare i32 @warpway.cpuid(i32, i32)

define i32 @kernel() "warpway-kernel" {
  %known = load i32, ptr @level
  %features = call i32 @warpway.cpuid(i32 1, i32 2)
  store i32 %features, ptr @level
  ret i32 %known
}
; expect:
;   @level = local_unnamed_addr global i32 -1, section "warpway.set_by_host"
;   define i32 @kernel() local_unnamed_addr "warpway-kernel" {
;     %known = load i32, ptr @level, align 4
;     store i32 0, ptr @level, align 4
;     ret i32 %known
;   }
