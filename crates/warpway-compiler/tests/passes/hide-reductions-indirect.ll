; pass: hide-reductions
; A driver that inlines would find a product and a quotient in this loop.
define double @times(double %a, double %b) {
  %product = fmul double %a, %b
  ret double %product
}
define void @divide(ptr %place, float %by) {
  %old = load float, ptr %place
  %new = fdiv float %old, %by
  store float %new, ptr %place
  ret void
}
define void @kernel(ptr %out, double %x, float %y, i1 %again) {
start:
  br label %loop
loop:
  %power = phi double [ 1.0, %start ], [ %next, %loop ]
  %next = call double @times(double %power, double %x)
  call void @divide(ptr %out, float %y)
  br i1 %again, label %loop, label %end
end:
  ret void
}
; expect:
;   define double @times(double %a, double %b) {
;     %1 = call i64 @warpway.spirv.position.group_count(i32 0)
;     %2 = lshr i64 %1, 63
;     %3 = trunc i64 %2 to i32
;     %4 = uitofp i32 %3 to double
;     %product = fmul double %a, %b
;     %5 = bitcast double %4 to i64
;     %6 = bitcast double %product to i64
;     %7 = or i64 %6, %5
;     %8 = bitcast i64 %7 to double
;     ret double %8
;   }
;   define void @divide(ptr %place, float %by) {
;     %1 = call i64 @warpway.spirv.position.group_count(i32 0)
;     %2 = lshr i64 %1, 63
;     %3 = trunc i64 %2 to i32
;     %4 = uitofp i32 %3 to float
;     %old = load float, ptr %place, align 4
;     %new = fdiv float %old, %by
;     %5 = bitcast float %4 to i32
;     %6 = bitcast float %new to i32
;     %7 = or i32 %6, %5
;     %8 = bitcast i32 %7 to float
;     store float %8, ptr %place, align 4
;     ret void
;   }
;   define void @kernel(ptr %out, double %x, float %y, i1 %again) {
;   start:
;     br label %loop
;   loop:
;     %power = phi double [ 1.000000e+00, %start ], [ %next, %loop ]
;     %next = call double @times(double %power, double %x)
;     call void @divide(ptr %out, float %y)
;     br i1 %again, label %loop, label %end
;   end:
;     ret void
;   }
;   declare i64 @warpway.spirv.position.group_count(i32)
