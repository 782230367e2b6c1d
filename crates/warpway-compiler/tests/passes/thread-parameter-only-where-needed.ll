; pass: thread-state
; The value passes through a function that does not use it, and round a recursion.
declare ptr @state()

define internal void @user() {
  %state = call ptr @state()
  store i8 1, ptr %state
  call void @user()
  ret void
}

define internal void @between(i32 signext %x) {
  call void @user()
  call void @bystander()
  ret void
}

define internal void @bystander() {
  ret void
}

define void @kernel(ptr %given) "warpway-kernel" {
  call void @between(i32 signext 7)
  ret void
}
; expect:
;   declare ptr @state()
;   declare dso_local void @0()
;   declare dso_local void @1(i32 signext)
;   define internal void @bystander() {
;     ret void
;   }
;   define void @kernel(ptr %given) "warpway-kernel" {
;     call void @between(i32 signext 7, ptr %given)
;     ret void
;   }
;   define internal void @user(ptr %state1) {
;     store i8 1, ptr %state1, align 1
;     call void @user(ptr %state1)
;     ret void
;   }
;   define internal void @between(i32 signext %x, ptr %state) {
;     call void @user(ptr %state)
;     call void @bystander()
;     ret void
;   }
