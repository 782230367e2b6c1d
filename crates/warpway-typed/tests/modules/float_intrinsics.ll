; has 7: fsub nsz double -0.000000e+00, %a
; has 14 15: fneg nsz double %a
; has 7 14 15: call float @tanf(
@edges = constant [8 x double] [double 0.0, double -0.0, double 0x7FF8000000000000,
  double 0xFFF0000000000000, double 2.5, double -1.0e-40, double 3.0e9, double -0.5]

define double @pick(i64 %bits) {
  %index = and i64 %bits, 7
  %at = getelementptr double, ptr @edges, i64 %index
  %edge = load double, ptr %at
  %number = sitofp i64 %bits to double
  %scaled = fdiv double %number, 1.0e3
  %choice = and i64 %bits, 8
  %is.edge = icmp eq i64 %choice, 0
  %picked = select i1 %is.edge, double %edge, double %scaled
  ret double %picked
}

define double @negate(double %a) {
  %negated = fneg nsz double %a
  ret double %negated
}

define i64 @f(i64 %x, i64 %y) {
  %a = call double @pick(i64 %x)
  %b = call double @pick(i64 %y)
  %narrow = fptrunc double %a to float
  %negated = fneg float %narrow
  %byte = trunc i64 %y to i8
  %exponent = sext i8 %byte to i32
  %whole = sitofp i8 %byte to double
  %small = fmul double %whole, 0.25
  %minimum = call double @llvm.minimum(double %a, double %b)
  call void @put.double(double %minimum)
  %maximum = call double @llvm.maximum(double %a, double %b)
  call void @put.double(double %maximum)
  %minimumnum = call double @llvm.minimumnum(double %a, double %b)
  call void @put.double(double %minimumnum)
  %maximumnum = call double @llvm.maximumnum(double %a, double %b)
  call void @put.double(double %maximumnum)
  %atan2 = call double @llvm.atan2(double %a, double %b)
  call void @put.double(double %atan2)
  %zeros = call float @llvm.minimum(float 0.0, float %negated)
  call void @put.float(float %zeros)
  %roundeven = call double @llvm.roundeven(double %a)
  call void @put.double(double %roundeven)
  %tan = call double @llvm.tan(double %a)
  call void @put.double(double %tan)
  %asin = call double @llvm.asin(double %a)
  call void @put.double(double %asin)
  %acos = call double @llvm.acos(double %a)
  call void @put.double(double %acos)
  %atan = call double @llvm.atan(double %a)
  call void @put.double(double %atan)
  %sinh = call double @llvm.sinh(double %a)
  call void @put.double(double %sinh)
  %cosh = call double @llvm.cosh(double %a)
  call void @put.double(double %cosh)
  %tanh = call double @llvm.tanh(double %a)
  call void @put.double(double %tanh)
  %exp10 = call double @llvm.exp10(double %a)
  call void @put.double(double %exp10)
  %tanf = call float @llvm.tan(float %narrow)
  call void @put.float(float %tanf)
  %signed = call i32 @llvm.fptosi.sat(double %a)
  %signed.wide = zext i32 %signed to i64
  call void @put(i64 %signed.wide)
  %unsigned = call i8 @llvm.fptoui.sat(float %narrow)
  %unsigned.wide = zext i8 %unsigned to i64
  call void @put(i64 %unsigned.wide)
  %lround = call i64 @llvm.lround(double %small)
  call void @put(i64 %lround)
  %lrint = call i64 @llvm.lrint(double %small)
  call void @put(i64 %lrint)
  %ldexp = call double @llvm.ldexp(double %a, i32 %exponent)
  call void @put.double(double %ldexp)
  %is.nan = call i1 @llvm.is.fpclass(float %narrow, i32 3)
  %is.nan.wide = zext i1 %is.nan to i64
  call void @put(i64 %is.nan.wide)
  %is.finite = call i1 @llvm.is.fpclass(float %narrow, i32 504)
  %is.finite.wide = zext i1 %is.finite to i64
  call void @put(i64 %is.finite.wide)
  %is.tiny = call i1 @llvm.is.fpclass(float %narrow, i32 144)
  %is.tiny.wide = zext i1 %is.tiny to i64
  call void @put(i64 %is.tiny.wide)
  %is.negative = call i1 @llvm.is.fpclass(float %narrow, i32 60)
  %is.negative.wide = zext i1 %is.negative to i64
  call void @put(i64 %is.negative.wide)
  %frexp = call { double, i32 } @llvm.frexp(double %small)
  %frexp.0 = extractvalue { double, i32 } %frexp, 0
  call void @put.double(double %frexp.0)
  %frexp.1 = extractvalue { double, i32 } %frexp, 1
  %frexp.1.wide = zext i32 %frexp.1 to i64
  call void @put(i64 %frexp.1.wide)
  %modf = call { double, double } @llvm.modf(double %a)
  %modf.0 = extractvalue { double, double } %modf, 0
  call void @put.double(double %modf.0)
  %modf.1 = extractvalue { double, double } %modf, 1
  call void @put.double(double %modf.1)
  %sincos = call { double, double } @llvm.sincos(double %a)
  %sincos.0 = extractvalue { double, double } %sincos, 0
  call void @put.double(double %sincos.0)
  %sincos.1 = extractvalue { double, double } %sincos, 1
  call void @put.double(double %sincos.1)
  ret i64 0
}
