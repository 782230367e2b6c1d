; pass: forward-borrows
; `%vector` is reached through the closure, and `%elements` through that. `%out` may be called `noalias`, since
; nothing is left that could load it. `%kept` may not: a load of another type still has its bytes.
define void @kernel(ptr byval([24 x i8]) %closure, ptr "warpway-loaded"="[0,0]" "warpway-copy"="[8,16]" %vector, ptr "warpway-loaded"="[0,8]" "warpway-exclusive" %out, ptr "warpway-loaded"="[0,16]" "warpway-exclusive" %kept, ptr "warpway-loaded"="[1,0]" %elements, ptr byval([24 x i8]) %copies) "warpway-kernel" {
  %reference = load ptr, ptr %closure
  %start = load ptr, ptr %reference
  %field = getelementptr i8, ptr %reference, i64 8
  %index = load i64, ptr %field
  %element = getelementptr i64, ptr %start, i64 %index
  %value = load i64, ptr %element
  %second = getelementptr i8, ptr %closure, i64 8
  %to = load ptr, ptr %second
  %third = getelementptr i8, ptr %closure, i64 16
  %bits = load i64, ptr %third
  %sum = add i64 %value, %bits
  store i64 %sum, ptr %to
  ret void
}
; expect:
;   define void @kernel(ptr byval([24 x i8]) %closure, ptr "warpway-copy"="[8,16]" "warpway-loaded"="[0,0]" %vector, ptr noalias "warpway-exclusive" "warpway-loaded"="[0,8]" %out, ptr "warpway-exclusive" "warpway-loaded"="[0,16]" %kept, ptr "warpway-loaded"="[1,0]" %elements, ptr byval([24 x i8]) %copies) "warpway-kernel" {
;     %field = getelementptr i8, ptr %vector, i64 8
;     %1 = getelementptr i8, ptr %copies, i64 16
;     %index = load i64, ptr %1, align 4
;     %element = getelementptr i64, ptr %elements, i64 %index
;     %value = load i64, ptr %element, align 4
;     %second = getelementptr i8, ptr %closure, i64 8
;     %third = getelementptr i8, ptr %closure, i64 16
;     %bits = load i64, ptr %third, align 4
;     %sum = add i64 %value, %bits
;     store i64 %sum, ptr %out, align 4
;     ret void
;   }
