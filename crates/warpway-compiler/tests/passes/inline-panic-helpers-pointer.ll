; pass: inline-panic-helpers
; A helper of `core`'s is inlined for a pointer, but called on the host for a number.
declare void @__warpway_panic(ptr, ptr, ptr) noreturn

define internal void @_RNvCs1_4core4fail(ptr %error, i64 %code) noinline noreturn {
  %at = inttoptr i64 %code to ptr
  call void @__warpway_panic(ptr null, ptr %error, ptr %at)
  unreachable
}

define void @kernel(i1 %which, ptr %error, i64 %code) "warpway-kernel" {
  br i1 %which, label %pointer, label %number
pointer:
  call void @_RNvCs1_4core4fail(ptr %error, i64 1)
  unreachable
number:
  call void @_RNvCs1_4core4fail(ptr null, i64 %code)
  unreachable
}
; expect:
;   declare void @__warpway_panic(ptr, ptr, ptr) noreturn
;   define internal void @_RNvCs1_4core4fail(ptr %error, i64 %code) noreturn {
;     %at = inttoptr i64 %code to ptr
;     call void @__warpway_panic(ptr null, ptr %error, ptr %at)
;     unreachable
;   }
;   define void @kernel(i1 %which, ptr %error, i64 %code) "warpway-kernel" {
;     br i1 %which, label %pointer, label %number
;   pointer:
;     call void @__warpway_panic(ptr null, ptr %error, ptr nonnull inttoptr (i64 1 to ptr))
;     unreachable
;   number:
;     call void @_RNvCs1_4core4fail(ptr null, i64 %code)
;     unreachable
;   }
