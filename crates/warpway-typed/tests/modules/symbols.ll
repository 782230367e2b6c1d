; has 7 14 15: @local = thread_local(initialexec) global i32 1
; has 7 14 15: @outside = addrspace(1) externally_initialized global i32 0, !own
; has 7 14 15: @part = alias i16, bitcast (i8 addrspace(1)* getelementptr
; has 7 14 15: @chosen = ifunc i32 (i32), i32 (i32)* ()* @choose
; has 7 14 15: declare !own
; has 7 14 15: gc "shadow-stack" prefix i32 7
; has 7 14 15: @llvm.read_register.i64(metadata !
; has 7 14 15: = !{i32 (i32)* @get, null, !"text", !
@local = thread_local(initialexec) global i32 1
@outside = addrspace(1) externally_initialized global i32 0, !own !0
@part = alias i16, getelementptr (i8, ptr addrspace(1) @outside, i64 2)
@chosen = ifunc i32 (i32), ptr @choose

declare !own !0 void @declared()

define i32 @get(i32 %x) gc "shadow-stack" prefix i32 7 {
  %at = call ptr @llvm.threadlocal.address(ptr @local)
  %value = load i32, ptr %at
  %stack = call i64 @llvm.read_register.i64(metadata !{!"rsp"})
  ret i32 %value
}

define ptr @choose() {
  ret ptr @get
}

!list = !{!0, !1}
!0 = !{i32 5}
!1 = !{ptr @get, null, !"text", !0}
