; pass: propagate-faults
; Nothing, a value and a struct through `sret` each gain a flag; a function that cannot fault does not.
declare void @warpway_unwind()

define internal void @pair(ptr sret([16 x i8]) %out, i64 %divisor) {
  %zero = icmp eq i64 %divisor, 0
  br i1 %zero, label %fault, label %divide
fault:
  call void @warpway_unwind()
  unreachable
divide:
  store i64 %divisor, ptr %out
  ret void
}

define internal noundef i64 @first(i64 %divisor) {
  %slot = alloca [16 x i8]
  call void @pair(ptr sret([16 x i8]) %slot, i64 %divisor)
  %value = load i64, ptr %slot
  ret i64 %value
}

define internal i64 @safe(i64 %x) {
  ret i64 %x
}

define void @kernel(ptr %out, i64 %x) "warpway-kernel" {
  %y = call i64 @safe(i64 %x)
  %z = call noundef i64 @first(i64 %y)
  store i64 %z, ptr %out
  ret void
}
; expect:
;   declare void @warpway_unwind()
;   declare dso_local void @0(ptr sret([16 x i8]), i64)
;   declare dso_local noundef i64 @1(i64)
;   define internal i64 @safe(i64 %x) {
;     ret i64 %x
;   }
;   define void @kernel(ptr %out, i64 %x) "warpway-kernel" {
;     %y = call i64 @safe(i64 %x)
;     %1 = call { i64, i1 } @first(i64 %y)
;     %z = extractvalue { i64, i1 } %1, 0
;     %2 = extractvalue { i64, i1 } %1, 1
;     br i1 %2, label %unwind, label %3
;   3:
;     store i64 %z, ptr %out, align 4
;     ret void
;   unwind:
;     call void @warpway_unwind()
;     unreachable
;   }
;   define internal i1 @pair(ptr %out, i64 %divisor) {
;     %zero = icmp eq i64 %divisor, 0
;     br i1 %zero, label %fault, label %divide
;   fault:
;     ret i1 true
;   divide:
;     store i64 %divisor, ptr %out, align 4
;     ret i1 false
;   }
;   define internal { i64, i1 } @first(i64 %divisor) {
;     %slot = alloca [16 x i8], align 1
;     %1 = call i1 @pair(ptr %slot, i64 %divisor)
;     br i1 %1, label %unwind, label %2
;   2:
;     %value = load i64, ptr %slot, align 4
;     %3 = insertvalue { i64, i1 } poison, i64 %value, 0
;     %4 = insertvalue { i64, i1 } %3, i1 false, 1
;     ret { i64, i1 } %4
;   unwind:
;     ret { i64, i1 } { i64 poison, i1 true }
;   }
