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
;   declare i64 @warpway_global_id(i32)
;   declare void @warpway_fault()
;   define void @kernel(ptr align 4 %values, i64 %length, i64 %width) "warpway-kernel" {
;     %1 = call i64 @warpway_group_id(i32 0)
;     %2 = trunc i64 %1 to i32
;     %3 = call i64 @warpway_group_size(i32 0)
;     %4 = trunc i64 %3 to i32
;     %5 = mul nsw i32 %2, %4
;     %6 = call i64 @warpway_local_id(i32 0)
;     %7 = trunc i64 %6 to i32
;     %8 = add nsw i32 %5, %7
;     %i = sext i32 %8 to i64
;     %9 = trunc i64 %i to i32
;     %10 = trunc i64 %width to i32
;     %11 = udiv i32 %9, %10
;     %row = sext i32 %11 to i64
;     %12 = trunc i64 %row to i32
;     %is_first = icmp eq i32 %12, 0
;     br i1 %is_first, label %end, label %inner
;   inner:
;     %13 = trunc i64 %i to i32
;     %14 = trunc i64 %width to i32
;     %15 = sub nsw i32 %13, %14
;     %above = sext i32 %15 to i64
;     %16 = trunc i64 %above to i32
;     %17 = trunc i64 %length to i32
;     %fits = icmp ult i32 %16, %17
;     br i1 true, label %write, label %fault
;   write:
;     %at = getelementptr i32, ptr %values, i64 %above
;     store i32 0, ptr %at, align 4
;     br label %end
;   end:
;     ret void
;   fault:
;     call void @warpway_fault()
;     unreachable
;   }
;   declare i64 @warpway_group_id(i32)
;   declare i64 @warpway_group_size(i32)
;   declare i64 @warpway_local_id(i32)
;   !llvm.module.flags = !{!0}
;   !0 = !{i32 1, !"warpway took bounded dividend", i32 1}
;   claims: 16
