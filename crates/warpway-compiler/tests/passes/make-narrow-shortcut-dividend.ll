; pass: make-narrow-shortcut
; The guard on the quotient bounds the position, so the check of the row before is not needed.
declare i64 @warpway_global_id(i32)
declare void @warpway_fault()
define void @kernel(ptr align 4 %values, i64 %length, i64 %width) "warpway-kernel" {
  %i = call i64 @warpway_global_id(i32 0)
  %row = udiv i64 %i, %width
  %is_first = icmp eq i64 %row, 0
  br i1 %is_first, label %end, label %inner
inner:
  %above = sub i64 %i, %width
  %fits = icmp ult i64 %above, %length
  br i1 %fits, label %write, label %fault
write:
  %at = getelementptr i32, ptr %values, i64 %above
  store i32 0, ptr %at, align 4
  br label %end
end:
  ret void
fault:
  call void @warpway_fault()
  unreachable
}
; expect:
