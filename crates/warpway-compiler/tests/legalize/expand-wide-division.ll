; pass: expand-wide-division
; A remainder takes the dividend's sign.
define i256 @rest(i256 %a) {
  %rest = srem i256 %a, -7
  ret i256 %rest
}
; expect:
;   define i256 @rest(i256 %a) {
;     %1 = icmp slt i256 %a, 0
;     %2 = sub i256 0, %a
;     %3 = select i1 %1, i256 %2, i256 %a
;     %4 = call i256 @warpway.divide.256.remainder(i256 %3, i256 7)
;     %5 = icmp slt i256 %a, 0
;     %6 = sub i256 0, %4
;     %rest = select i1 %5, i256 %6, i256 %4
;     ret i256 %rest
;   }
