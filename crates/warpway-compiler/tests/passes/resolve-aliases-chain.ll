; pass: resolve-aliases
@second = alias void (), ptr @first
@first = alias void (), ptr @real

define void @real() {
  call void @second()
  ret void
}
; expect:
;   @second = alias void (), ptr @real
;   @first = alias void (), ptr @real
;   define void @real() {
;     call void @real()
;     ret void
;   }
