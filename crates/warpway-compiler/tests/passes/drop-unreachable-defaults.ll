; pass: drop-unreachable-defaults
; The last case keeps its one edge into the phi.
define i8 @pick(i8 %tag) {
start:
  switch i8 %tag, label %never [ i8 0, label %other  i8 1, label %end ]
never:
  unreachable
other:
  br label %end
end:
  %result = phi i8 [ 5, %start ], [ 6, %other ]
  ret i8 %result
}
; expect:
;   define i8 @pick(i8 %tag) {
;   start:
;     switch i8 %tag, label %end [
;       i8 0, label %other
;     ]
;   other:
;     br label %end
;   end:
;     %result = phi i8 [ 5, %start ], [ 6, %other ]
;     ret i8 %result
;   }
