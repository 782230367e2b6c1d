; has 7 14 15: @llvm.masked.load.v4i32.p0v4i32(<4 x i32>* %slot, i32 16,
; has 7 14 15: @llvm.masked.gather.v4i32.v4p0i32(<4 x i32*>
; has 7 14 15: @llvm.masked.gather.v4f32.v4p0f32(<4 x float*>
define void @put.lanes(<4 x i32> %lanes) {
  %pair = bitcast <4 x i32> %lanes to <2 x i64>
  %low = extractelement <2 x i64> %pair, i32 0
  %high = extractelement <2 x i64> %pair, i64 1
  call void @put(i64 %low)
  call void @put(i64 %high)
  ret void
}

define i64 @f(i64 %x, i64 %y) {
  %first = insertelement <2 x i64> poison, i64 %x, i32 0
  %both = insertelement <2 x i64> %first, i64 %y, i32 1
  %a = bitcast <2 x i64> %both to <4 x i32>
  %turned = shufflevector <4 x i32> %a, <4 x i32> <i32 7, i32 poison, i32 -3, i32 1>, <4 x i32> <i32 3, i32 0, i32 6, i32 1>
  %b = xor <4 x i32> %turned, splat (i32 85)
  %floats = sitofp <4 x i32> %a to <4 x float>
  %small = fmul <4 x float> %floats, splat (float 0.125)
  %smax = call <4 x i32> @llvm.smax(<4 x i32> %a, <4 x i32> %b)
  call void @put.lanes(<4 x i32> %smax)
  %usub.sat = call <4 x i32> @llvm.usub.sat(<4 x i32> %a, <4 x i32> %b)
  call void @put.lanes(<4 x i32> %usub.sat)
  %scmp = call <4 x i32> @llvm.scmp(<4 x i32> %a, <4 x i32> %b)
  call void @put.lanes(<4 x i32> %scmp)
  %abs = call <4 x i32> @llvm.abs(<4 x i32> %a, i1 false)
  call void @put.lanes(<4 x i32> %abs)
  %cut = call <4 x i32> @llvm.fptosi.sat(<4 x float> %floats)
  call void @put.lanes(<4 x i32> %cut)
  %lrint = call <4 x i32> @llvm.lrint(<4 x float> %small)
  call void @put.lanes(<4 x i32> %lrint)
  %reversed = call <4 x i32> @llvm.vector.reverse(<4 x i32> %a)
  call void @put.lanes(<4 x i32> %reversed)
  %spliced = call <4 x i32> @llvm.vector.splice(<4 x i32> %a, <4 x i32> %b, i32 -1)
  call void @put.lanes(<4 x i32> %spliced)
  %half = call <2 x i32> @llvm.vector.extract(<4 x i32> %a, i64 2)
  %inserted = call <4 x i32> @llvm.vector.insert(<4 x i32> %b, <2 x i32> %half, i64 0)
  call void @put.lanes(<4 x i32> %inserted)
  %halves = call { <2 x i32>, <2 x i32> } @llvm.vector.deinterleave2(<4 x i32> %b)
  %odd = extractvalue { <2 x i32>, <2 x i32> } %halves, 1
  %woven = call <4 x i32> @llvm.vector.interleave2(<2 x i32> %half, <2 x i32> %odd)
  call void @put.lanes(<4 x i32> %woven)
  %steps = call <4 x i32> @llvm.stepvector()
  call void @put.lanes(<4 x i32> %steps)
  %all.add = call i32 @llvm.vector.reduce.add(<4 x i32> %a)
  %all.add.wide = zext i32 %all.add to i64
  call void @put(i64 %all.add.wide)
  %all.mul = call i32 @llvm.vector.reduce.mul(<4 x i32> %a)
  %all.mul.wide = zext i32 %all.mul to i64
  call void @put(i64 %all.mul.wide)
  %all.xor = call i32 @llvm.vector.reduce.xor(<4 x i32> %a)
  %all.xor.wide = zext i32 %all.xor to i64
  call void @put(i64 %all.xor.wide)
  %all.smin = call i32 @llvm.vector.reduce.smin(<4 x i32> %a)
  %all.smin.wide = zext i32 %all.smin to i64
  call void @put(i64 %all.smin.wide)
  %all.umax = call i32 @llvm.vector.reduce.umax(<4 x i32> %a)
  %all.umax.wide = zext i32 %all.umax to i64
  call void @put(i64 %all.umax.wide)
  %all.fadd = call float @llvm.vector.reduce.fadd(float 1.5, <4 x float> %floats)
  call void @put.float(float %all.fadd)
  %all.fmax = call float @llvm.vector.reduce.fmax(<4 x float> %floats)
  call void @put.float(float %all.fmax)
  %all.fminimum = call float @llvm.vector.reduce.fminimum(<4 x float> %floats)
  call void @put.float(float %all.fminimum)
  %sum = call { <4 x i32>, <4 x i1> } @llvm.sadd.with.overflow(<4 x i32> %a, <4 x i32> %b)
  %mask = extractvalue { <4 x i32>, <4 x i1> } %sum, 1

  %slot = alloca <4 x i32>, align 16
  store <4 x i32> %a, ptr %slot
  call void @llvm.masked.store(<4 x i32> %b, ptr align 16 %slot, <4 x i1> %mask)
  %some = icmp sgt <4 x i32> %b, zeroinitializer
  %loaded = call <4 x i32> @llvm.masked.load(ptr align 16 %slot, <4 x i1> %some, <4 x i32> splat (i32 9))
  call void @put.lanes(<4 x i32> %loaded)
  %indices = and <4 x i32> %b, splat (i32 3)
  %places = getelementptr i32, ptr %slot, <4 x i32> %indices
  %gathered = call <4 x i32> @llvm.masked.gather(<4 x ptr> align 4 %places, <4 x i1> %some, <4 x i32> %a)
  call void @put.lanes(<4 x i32> %gathered)
  %as.floats = call <4 x float> @llvm.masked.gather(<4 x ptr> align 4 %places, <4 x i1> %some, <4 x float> %floats)
  %bits = bitcast <4 x float> %as.floats to <4 x i32>
  call void @put.lanes(<4 x i32> %bits)
  %place = extractelement <4 x ptr> %places, i32 2
  %last = load i8, ptr %place
  %result = zext i8 %last to i64
  ret i64 %result
}
