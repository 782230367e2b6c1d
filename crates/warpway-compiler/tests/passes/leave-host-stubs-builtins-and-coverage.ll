; pass: leave-host-stubs
; The call of a stub loses its `noinline`, or the builtin's definition would not be inlined.
@name = private constant [1 x i8] c"f"

define i1 @_RNvNtCs1_14warpway_device8builtins9in_kernel() noinline {
  ret i1 false
}

define i64 @_RNvNtCs1_14warpway_device8builtins16warpway_local_id(i32 %dimension) noinline {
  unreachable
}

define i64 @position() {
  call void @llvm.instrprof.increment(ptr @name, i64 7, i32 1, i32 0)
  %inside = call i1 @_RNvNtCs1_14warpway_device8builtins9in_kernel() noinline
  %x = call i64 @_RNvNtCs1_14warpway_device8builtins16warpway_local_id(i32 0) noinline
  %result = select i1 %inside, i64 %x, i64 0
  ret i64 %result
}
; expect:
;   @name = private constant [1 x i8] c"f"
;   define internal i1 @_RNvNtCs1_14warpway_device8builtins9in_kernel() alwaysinline {
;   start:
;     ret i1 true
;   }
;   define i64 @_RNvNtCs1_14warpway_device8builtins16warpway_local_id(i32 %dimension) noinline {
;     unreachable
;   }
;   define i64 @position() {
;     %x = call i64 @warpway_local_id(i32 0)
;     %result = select i1 true, i64 %x, i64 0
;     ret i64 %result
;   }
;   declare i64 @warpway_local_id(i32)
