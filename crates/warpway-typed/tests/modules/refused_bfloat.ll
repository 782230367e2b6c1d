; refused 7: the type `bfloat`
; has 14 15: fadd bfloat %x, 0xR3F80
define void @increase(ptr %at) {
  %x = load bfloat, ptr %at
  %y = fadd bfloat %x, 1.0
  ret void
}
