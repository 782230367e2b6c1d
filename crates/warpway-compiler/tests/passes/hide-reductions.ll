; pass: hide-reductions
; Only the last step of the sum is hidden: not its term, not a sum that may be reordered, and not
; what follows the loop.
define void @kernel(ptr %out, float %x, i1 %again) {
start:
  br label %loop
loop:
  %sum = phi float [ 0.0, %start ], [ %next, %loop ]
  %loose = phi float [ 0.0, %start ], [ %looser, %loop ]
  %term = fmul float %x, %x
  %half.way = fadd float %sum, %term
  %next = fsub float %half.way, %x
  %looser = fadd reassoc float %loose, %term
  br i1 %again, label %loop, label %end
end:
  %old = load float, ptr %out
  %new = fadd float %old, %next
  store float %new, ptr %out
  ret void
}
; expect:
;   define void @kernel(ptr %out, float %x, i1 %again) {
;   start:
;     %0 = call i64 @warpway.spirv.position.group_count(i32 0)
;     %1 = lshr i64 %0, 63
;     %2 = trunc i64 %1 to i32
;     %3 = uitofp i32 %2 to float
;     br label %loop
;   loop:
;     %sum = phi float [ 0.000000e+00, %start ], [ %7, %loop ]
;     %loose = phi float [ 0.000000e+00, %start ], [ %looser, %loop ]
;     %term = fmul float %x, %x
;     %half.way = fadd float %sum, %term
;     %next = fsub float %half.way, %x
;     %4 = bitcast float %3 to i32
;     %5 = bitcast float %next to i32
;     %6 = or i32 %5, %4
;     %7 = bitcast i32 %6 to float
;     %looser = fadd reassoc float %loose, %term
;     br i1 %again, label %loop, label %end
;   end:
;     %old = load float, ptr %out, align 4
;     %new = fadd float %old, %next
;     store float %new, ptr %out, align 4
;     ret void
;   }
;   declare i64 @warpway.spirv.position.group_count(i32)
