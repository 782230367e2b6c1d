; pass: call-runtime
; Only the fence between threads stays.
define void @fences() {
  fence syncscope("singlethread") seq_cst
  fence release
  ret void
}
; expect:
;   define void @fences() {
;     fence release
;     ret void
;   }
