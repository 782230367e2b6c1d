; The builtins that LLVM has instructions for: `half` conversions and float atomics.

define float @warpway_half_to_float(i16 %bits) {
  %half = bitcast i16 %bits to half
  %float = fpext half %half to float
  ret float %float
}

define i16 @warpway_float_to_half(float %float) {
  %half = fptrunc float %float to half
  %bits = bitcast half %half to i16
  ret i16 %bits
}

define float @warpway_atomic_add_float(ptr %address, float %value) {
  %old = atomicrmw fadd ptr %address, float %value monotonic, align 4
  ret float %old
}

define double @warpway_atomic_add_double(ptr %address, double %value) {
  %old = atomicrmw fadd ptr %address, double %value monotonic, align 8
  ret double %old
}
