; error: at `%long = fpext double %x to x86_fp80` in `g`
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define double @g(double %x) {
  %long = fpext double %x to x86_fp80
  %back = fptrunc x86_fp80 %long to double
  ret double %back
}
