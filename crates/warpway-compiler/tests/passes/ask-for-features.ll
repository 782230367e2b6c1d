; pass: ask-for-features
; The size of a page is no feature.
declare i64 @getauxval(i64)
define i64 @ask() {
  %features = call i64 @getauxval(i64 16)
  %page = call i64 @getauxval(i64 6)
  %both = add i64 %features, %page
  ret i64 %both
}
; expect:
;   declare i64 @getauxval(i64)
;   define i64 @ask() {
;     %1 = call i32 @warpway.cpuid(i32 268435472, i32 0)
;     %features = zext i32 %1 to i64
;     %page = call i64 @getauxval(i64 6)
;     %both = add i64 %features, %page
;     ret i64 %both
;   }
;   declare i32 @warpway.cpuid(i32, i32)
