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
;   define internal i256 @warpway.divide.256.remainder(i256 %dividend, i256 %divisor) {
;   start:
;     br label %step
;   step:
;     %left = phi i32 [ 256, %start ], [ %fewer, %step ]
;     %bits = phi i256 [ %dividend, %start ], [ %quotient, %step ]
;     %rest = phi i256 [ 0, %start ], [ %remainder, %step ]
;     %next = icmp slt i256 %bits, 0
;     %lost = icmp slt i256 %rest, 0
;     %low = zext i1 %next to i256
;     %doubled = shl i256 %rest, 1
;     %raised = or i256 %doubled, %low
;     %reaches = icmp uge i256 %raised, %divisor
;     %fits = or i1 %lost, %reaches
;     %reduced = sub i256 %raised, %divisor
;     %remainder = select i1 %fits, i256 %reduced, i256 %raised
;     %digit = zext i1 %fits to i256
;     %shifted = shl i256 %bits, 1
;     %quotient = or i256 %shifted, %digit
;     %fewer = sub i32 %left, 1
;     %done = icmp eq i32 %fewer, 0
;     br i1 %done, label %end, label %step
;   end:
;     ret i256 %remainder
;   }
