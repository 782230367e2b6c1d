; pass: make-reducible
; The loop can be entered at either block.
define void @either(i1 %first, i1 %again) {
start:
  br i1 %first, label %a, label %b
a:
  br label %b
b:
  br i1 %again, label %a, label %end
end:
  ret void
}
; expect:
;   define void @either(i1 %first, i1 %again) {
;   start:
;     %"reg2mem alloca point" = bitcast i32 0 to i32
;     br i1 %first, label %start.a_crit_edge, label %start.b_crit_edge
;   start.b_crit_edge:
;     br label %edge2
;   start.a_crit_edge:
;     br label %edge1
;   a:
;     br label %edge3
;   b:
;     br i1 %again, label %b.a_crit_edge, label %end
;   b.a_crit_edge:
;     br label %edge
;   end:
;     ret void
;   edge:
;     br label %guard
;   edge1:
;     br label %guard
;   edge2:
;     br label %guard
;   edge3:
;     br label %guard
;   guard:
;     %.0 = phi i32 [ 0, %edge1 ], [ 1, %edge3 ], [ 0, %edge ], [ 1, %edge2 ]
;     switch i32 %.0, label %a [
;       i32 1, label %b
;     ]
;   }
