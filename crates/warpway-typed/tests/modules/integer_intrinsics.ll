; has 14 15: @llvm.smin.i64(
; lacks 7: @llvm.smin
define i64 @f(i64 %x, i64 %y) {
  %by = and i64 %y, 63
  %a = trunc i64 %x to i24
  %b = trunc i64 %y to i24
  %smin = call i64 @llvm.smin(i64 %x, i64 %y)
  call void @put(i64 %smin)
  %smax = call i64 @llvm.smax(i64 %x, i64 %y)
  call void @put(i64 %smax)
  %umin = call i64 @llvm.umin(i64 %x, i64 %y)
  call void @put(i64 %umin)
  %umax = call i64 @llvm.umax(i64 %x, i64 %y)
  call void @put(i64 %umax)
  %sadd.sat = call i64 @llvm.sadd.sat(i64 %x, i64 %y)
  call void @put(i64 %sadd.sat)
  %uadd.sat = call i64 @llvm.uadd.sat(i64 %x, i64 %y)
  call void @put(i64 %uadd.sat)
  %ssub.sat = call i64 @llvm.ssub.sat(i64 %x, i64 %y)
  call void @put(i64 %ssub.sat)
  %usub.sat = call i64 @llvm.usub.sat(i64 %x, i64 %y)
  call void @put(i64 %usub.sat)
  %sshl.sat = call i64 @llvm.sshl.sat(i64 %x, i64 %by)
  call void @put(i64 %sshl.sat)
  %ushl.sat = call i64 @llvm.ushl.sat(i64 %x, i64 %by)
  call void @put(i64 %ushl.sat)
  %abs = call i64 @llvm.abs(i64 %x, i1 false)
  call void @put(i64 %abs)
  %scmp = call i8 @llvm.scmp(i64 %x, i64 %y)
  %scmp.wide = zext i8 %scmp to i64
  call void @put(i64 %scmp.wide)
  %ucmp = call i64 @llvm.ucmp(i24 %a, i24 %b)
  call void @put(i64 %ucmp)
  %odd = call i24 @llvm.smax(i24 %a, i24 %b)
  %odd.wide = zext i24 %odd to i64
  call void @put(i64 %odd.wide)
  %odd.sat = call i24 @llvm.sadd.sat(i24 %a, i24 %b)
  %odd.sat.wide = zext i24 %odd.sat to i64
  call void @put(i64 %odd.sat.wide)
  %rotated = call i64 @llvm.fshl(i64 %x, i64 %y, i64 %y)
  call void @put(i64 %rotated)
  %likely = call i64 @llvm.expect.with.probability(i64 %x, i64 1, double 0.5)
  call void @put(i64 %likely)
  %slot = alloca [64 x i8], align 64
  %within = getelementptr i8, ptr %slot, i64 %by
  %masked = call ptr @llvm.ptrmask(ptr %within, i64 -16)
  %start = ptrtoint ptr %slot to i64
  %end = ptrtoint ptr %masked to i64
  %distance = sub i64 %end, %start
  ret i64 %distance
}
