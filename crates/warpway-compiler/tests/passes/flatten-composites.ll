; pass: flatten-composites
; A result of several parts returns its last, and stores the rest.
define { i1, <2 x i8> } @pair(i1 %which, <2 x i8> %a, i16 %bits) {
  %b = bitcast i16 %bits to <2 x i8>
  %sum = add <2 x i8> %a, %b
  %made = insertvalue { i1, <2 x i8> } undef, <2 x i8> %sum, 1
  %chosen = select i1 %which, { i1, <2 x i8> } %made, { i1, <2 x i8> } { i1 true, <2 x i8> <i8 1, i8 2> }
  ret { i1, <2 x i8> } %chosen
}
; expect:
;   define i8 @pair(i1 %which, i8 %a, i8 %a1, i16 %bits, ptr %0) {
;     %2 = trunc i16 %bits to i8
;     %3 = lshr i16 %bits, 8
;     %4 = trunc i16 %3 to i8
;     %5 = add i8 %a, %2
;     %6 = add i8 %a1, %4
;     %7 = select i1 %which, i1 false, i1 true
;     %8 = select i1 %which, i8 %5, i8 1
;     %9 = select i1 %which, i8 %6, i8 2
;     store i1 %7, ptr %0, align 8
;     %10 = getelementptr i8, ptr %0, i64 8
;     store i8 %8, ptr %10, align 8
;     ret i8 %9
;   }
