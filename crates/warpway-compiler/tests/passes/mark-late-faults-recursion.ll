; pass: mark-late-faults
; `@through` becomes recursive once the optimiser knows its pointer. `@leaf` is in no cycle.
define i64 @kernel() memory(none) "warpway-kernel" {
  %a = call i64 @direct(i64 9) memory(none) willreturn
  call void @through(ptr @through)
  %b = call i64 @leaf(i64 %a)
  ret i64 %b
}

define internal i64 @direct(i64 %n) memory(none) willreturn {
  %more = call i64 @direct(i64 %n)
  ret i64 %more
}

define internal void @through(ptr %next) {
  call void %next(ptr %next)
  ret void
}

define internal i64 @leaf(i64 %n) memory(none) willreturn {
  ret i64 %n
}
; expect:
;   define i64 @kernel() "warpway-kernel" {
;     %a = call i64 @direct(i64 9)
;     call void @through(ptr @through)
;     %b = call i64 @leaf(i64 %a)
;     ret i64 %b
;   }
;   define internal i64 @direct(i64 %n) {
;     call void @warpway_opaque(ptr null)
;     %more = call i64 @direct(i64 %n)
;     ret i64 %more
;   }
;   define internal void @through(ptr %next) {
;     call void @warpway_opaque(ptr null)
;     call void %next(ptr %next)
;     ret void
;   }
;   define internal i64 @leaf(i64 %n) willreturn memory(none) {
;     ret i64 %n
;   }
;   declare void @warpway_opaque(ptr)
