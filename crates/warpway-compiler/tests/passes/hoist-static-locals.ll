; pass: hoist-static-locals
; The second variable starts as an argument, so its guard stays.
@_ZZ1fE1a = internal global i32 0
@_ZGVZ1fE1a = internal global i64 0
@_ZZ1fE1b = internal global i32 0
@_ZGVZ1fE1b = internal global i64 0
declare i32 @__cxa_guard_acquire(ptr)
declare void @__cxa_guard_release(ptr)
declare i32 @make()
define void @f(i32 %argument) {
  %a = call i32 @__cxa_guard_acquire(ptr @_ZGVZ1fE1a)
  %has_a = icmp eq i32 %a, 0
  br i1 %has_a, label %second, label %make_a
make_a:
  %made = call i32 @make()
  store i32 %made, ptr @_ZZ1fE1a
  call void @__cxa_guard_release(ptr @_ZGVZ1fE1a)
  br label %second
second:
  %b = call i32 @__cxa_guard_acquire(ptr @_ZGVZ1fE1b)
  %lacks_b = icmp ne i32 %b, 0
  br i1 %lacks_b, label %make_b, label %end
make_b:
  store i32 %argument, ptr @_ZZ1fE1b
  call void @__cxa_guard_release(ptr @_ZGVZ1fE1b)
  br label %end
end:
  ret void
}
; expect:
;   @_ZZ1fE1a = internal global i32 0
;   @_ZGVZ1fE1a = internal global i64 1
;   @_ZZ1fE1b = internal global i32 0
;   @_ZGVZ1fE1b = internal global i64 0
;   @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 0, ptr @warpway.static_locals, ptr null }]
;   declare i32 @__cxa_guard_acquire(ptr)
;   declare void @__cxa_guard_release(ptr)
;   declare i32 @make()
;   define void @f(i32 %argument) {
;     %has_a = icmp eq i32 0, 0
;     br i1 %has_a, label %second, label %make_a
;   make_a:
;     %made = call i32 @make()
;     store i32 %made, ptr @_ZZ1fE1a, align 4
;     br label %1
;   1:
;     call void @__cxa_guard_release(ptr @_ZGVZ1fE1a)
;     br label %second
;   second:
;     %b = call i32 @__cxa_guard_acquire(ptr @_ZGVZ1fE1b)
;     %lacks_b = icmp ne i32 %b, 0
;     br i1 %lacks_b, label %make_b, label %end
;   make_b:
;     store i32 %argument, ptr @_ZZ1fE1b, align 4
;     br label %2
;   2:
;     call void @__cxa_guard_release(ptr @_ZGVZ1fE1b)
;     br label %end
;   end:
;     ret void
;   }
;   define void @warpway.static_locals() {
;   start:
;     br label %make_a
;   make_a:
;     %0 = call i32 @make()
;     store i32 %0, ptr @_ZZ1fE1a, align 4
;     br label %next
;   next:
;     ret void
;   }
