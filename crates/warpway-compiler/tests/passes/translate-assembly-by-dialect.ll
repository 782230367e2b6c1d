; pass: translate-assembly
; The second has its operands the other way round, and the third reads flags that it did not set.
define i64 @choose(i8 %condition, i64 %old, i64 %new) {
  %intel = call i64 asm inteldialect "test ${1}, ${1}\0Acmovnz ${0:q}, ${2:q}", "=r,q,r,0"(i8 %condition, i64 %new, i64 %old)
  %att = call i64 asm "sub ${1:q}, ${0:q}", "=r,r,0"(i64 %new, i64 %intel)
  %unset = call i64 asm inteldialect "cmovz ${0:q}, ${1:q}", "=r,r,0"(i64 %new, i64 %att)
  ret i64 %unset
}
; expect:
;   define i64 @choose(i8 %condition, i64 %old, i64 %new) {
;     %1 = and i8 %condition, %condition
;     %2 = icmp eq i8 %1, 0
;     %intel = select i1 %2, i64 %old, i64 %new
;     %att = call i64 asm "sub ${1:q}, ${0:q}", "=r,r,0"(i64 %new, i64 %intel)
;     %unset = call i64 asm inteldialect "cmovz ${0:q}, ${1:q}", "=r,r,0"(i64 %new, i64 %att)
;     ret i64 %unset
;   }
