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
