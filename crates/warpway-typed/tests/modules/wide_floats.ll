; not through SPIR-V
; Bits 0 and 1 of the classes are the NaNs, 2 to 5 the negative numbers and 6 to 9 the positive.
@edges = constant [8 x x86_fp80] [x86_fp80 0xK00000000000000000000, x86_fp80 0xK00000000000000000001,
  x86_fp80 0xK00007FFFFFFFFFFFFFFF, x86_fp80 0xK00018000000000000000, x86_fp80 0xK7FFEFFFFFFFFFFFFFFFF,
  x86_fp80 0xK7FFF8000000000000000, x86_fp80 0xK7FFFC000000000000000, x86_fp80 0xK3FFF8000000000000000]

; Without MMX, LLVM 7 passes an fp128 to its library in the wrong registers.
define i64 @f(i64 %x, i64 %y) "target-features"="+mmx" {
  %index = and i64 %y, 7
  %at = getelementptr x86_fp80, ptr @edges, i64 %index
  %size = load x86_fp80, ptr %at
  %negated = fneg x86_fp80 %size
  %is.negative = icmp slt i64 %x, 0
  %a = select i1 %is.negative, x86_fp80 %negated, x86_fp80 %size
  %low = zext i64 %y to i128
  %top = and i64 %x, -9222809086901354496
  %high = zext i64 %top to i128
  %raised = shl i128 %high, 64
  %bits = or i128 %raised, %low
  %b = bitcast i128 %bits to fp128
  %even = call i1 @llvm.is.fpclass(x86_fp80 %a, i32 341)
  %even.wide = zext i1 %even to i64
  call void @put(i64 %even.wide)
  %odd = call i1 @llvm.is.fpclass(x86_fp80 %a, i32 682)
  %odd.wide = zext i1 %odd to i64
  call void @put(i64 %odd.wide)
  %low.half = call i1 @llvm.is.fpclass(x86_fp80 %a, i32 31)
  %low.half.wide = zext i1 %low.half to i64
  call void @put(i64 %low.half.wide)
  %pairs = call i1 @llvm.is.fpclass(x86_fp80 %a, i32 819)
  %pairs.wide = zext i1 %pairs to i64
  call void @put(i64 %pairs.wide)
  %quadruple = call i1 @llvm.is.fpclass(fp128 %b, i32 341)
  %quadruple.wide = zext i1 %quadruple to i64
  call void @put(i64 %quadruple.wide)
  ret i64 0
}
