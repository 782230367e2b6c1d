; pass: fold-long-doubles
declare x86_fp80 @logl(x86_fp80)
define i64 @bits() {
  %a = call x86_fp80 @logl(x86_fp80 0xK401F8000000000000000)
  %b = call x86_fp80 @logl(x86_fp80 0xK40008000000000000000)
  %ratio = fdiv x86_fp80 %a, %b
  %bits = fptoui x86_fp80 %ratio to i64
  ret i64 %bits
}
define double @scale(double %x) {
  %long = fpext double %x to x86_fp80
  %product = fmul x86_fp80 %long, 0xK401DFFFFFFFC00000000
  %short = fptrunc x86_fp80 %product to double
  ret double %short
}
; expect:
;   define noundef i64 @bits() local_unnamed_addr  {
;     ret i64 32
;   }
;   define double @scale(double %x) local_unnamed_addr  {
;     %short = call double @__warpway_c_times_long(double %x, double 0x41DFFFFFFF800000, i32 64, i32 53)
;     ret double %short
;   }
;   declare double @__warpway_c_times_long(double, double, i32, i32)
