; pass: make-narrow-shortcut
; The launcher can check the index that follows the position, but not the one that is loaded.
declare i64 @warpway_global_id(i32)
declare void @warpway_fault()
define void @kernel(ptr align 4 "warpway-element"="8" %pairs, i64 %length) "warpway-kernel" {
  %i = call i64 @warpway_global_id(i32 0)
  %next = add i64 %i, 1
  %fits = icmp ult i64 %next, %length
  br i1 %fits, label %read, label %fault
read:
  %at = getelementptr [2 x i32], ptr %pairs, i64 %next
  %loaded = load i64, ptr %at, align 4
  %also = icmp ult i64 %loaded, %length
  br i1 %also, label %write, label %fault
write:
  %second = getelementptr [2 x i32], ptr %pairs, i64 %loaded, i64 1
  store i32 0, ptr %second, align 4
  ret void
fault:
  call void @warpway_fault()
  unreachable
}
; expect:
;   declare i64 @warpway_global_id(i32)
;   declare void @warpway_fault()
;   define void @kernel(ptr align 8 "warpway-element"="8" %pairs, i64 %length) "warpway-kernel" {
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
;     %10 = add nsw i32 %9, 1
;     %next = sext i32 %10 to i64
;     %11 = trunc i64 %next to i32
;     %12 = trunc i64 %length to i32
;     %fits = icmp ult i32 %11, %12
;     br i1 true, label %read, label %fault
;   read:
;     %at = getelementptr [2 x i32], ptr %pairs, i64 %next
;     %loaded = load i64, ptr %at, align 8
;     %also = icmp ult i64 %loaded, %length
;     br i1 %also, label %write, label %fault
;   write:
;     %second = getelementptr [2 x i32], ptr %pairs, i64 %loaded, i64 1
;     store i32 0, ptr %second, align 4
;     ret void
;   fault:
;     call void @warpway_fault()
;     unreachable
;   }
;   declare i64 @warpway_group_id(i32)
;   declare i64 @warpway_group_size(i32)
;   declare i64 @warpway_local_id(i32)
;   claims: 8
