; The CPU's builtins, and the loops that run a range of groups.

; `warpway_device::abi::CpuLaunch`: state, worker, items, group size, group count.
%launch = type { ptr, i64, [3 x i64], [3 x i64], [3 x i64] }

; One item: the launch, its position, and its group's. Unless the kernel makes calls, this stays in
; registers.
%item = type { ptr, [3 x i64], [3 x i64] }

; Becomes a parameter.
declare ptr @warpway.cpu.item()
; Runs a range of the current row's items, with the kernel's arguments in a frame.
declare void @warpway.cpu.row(ptr, ptr, i64, i64)
declare i64 @llvm.umin.i64(i64, i64)

define internal i64 @warpway.cpu.pick(ptr %three, i32 %dimension, i64 %beyond) {
  %y.at = getelementptr inbounds i64, ptr %three, i64 1
  %z.at = getelementptr inbounds i64, ptr %three, i64 2
  %x = load i64, ptr %three, align 8
  %y = load i64, ptr %y.at, align 8
  %z = load i64, ptr %z.at, align 8
  %is.x = icmp eq i32 %dimension, 0
  %is.y = icmp eq i32 %dimension, 1
  %is.z = icmp eq i32 %dimension, 2
  %from.z = select i1 %is.z, i64 %z, i64 %beyond
  %from.y = select i1 %is.y, i64 %y, i64 %from.z
  %picked = select i1 %is.x, i64 %x, i64 %from.y
  ret i64 %picked
}

define internal ptr @warpway.cpu.launch() {
  %item = call ptr @warpway.cpu.item()
  %launch = load ptr, ptr %item, align 8
  ret ptr %launch
}

define i64 @warpway_global_id(i32 %dimension) {
  %item = call ptr @warpway.cpu.item()
  %at = getelementptr inbounds %item, ptr %item, i64 0, i32 1
  %id = call i64 @warpway.cpu.pick(ptr %at, i32 %dimension, i64 0)
  ret i64 %id
}

define i64 @warpway_group_id(i32 %dimension) {
  %item = call ptr @warpway.cpu.item()
  %at = getelementptr inbounds %item, ptr %item, i64 0, i32 2
  %id = call i64 @warpway.cpu.pick(ptr %at, i32 %dimension, i64 0)
  ret i64 %id
}

define i64 @warpway_local_id(i32 %dimension) {
  %global = call i64 @warpway_global_id(i32 %dimension)
  %group = call i64 @warpway_group_id(i32 %dimension)
  %size = call i64 @warpway_group_size(i32 %dimension)
  %first = mul i64 %group, %size
  %id = sub nuw i64 %global, %first
  ret i64 %id
}

define i64 @warpway_group_size(i32 %dimension) {
  %launch = call ptr @warpway.cpu.launch()
  %at = getelementptr inbounds %launch, ptr %launch, i64 0, i32 3
  %size = call i64 @warpway.cpu.pick(ptr %at, i32 %dimension, i64 1)
  ret i64 %size
}

define i64 @warpway_group_count(i32 %dimension) {
  %launch = call ptr @warpway.cpu.launch()
  %at = getelementptr inbounds %launch, ptr %launch, i64 0, i32 4
  %count = call i64 @warpway.cpu.pick(ptr %at, i32 %dimension, i64 1)
  ret i64 %count
}

define i32 @warpway_worker() {
  %launch = call ptr @warpway.cpu.launch()
  %at = getelementptr inbounds %launch, ptr %launch, i64 0, i32 1
  %worker = load i32, ptr %at, align 8
  ret i32 %worker
}

define internal ptr @warpway.cpu.slot(i32 %slot) {
  %launch = call ptr @warpway.cpu.launch()
  %state = load ptr, ptr %launch, align 8, !invariant.load !{}
  %at = getelementptr inbounds i64, ptr %state, i32 %slot
  ret ptr %at
}

define i64 @warpway_state_word(i32 %slot) {
  %at = call ptr @warpway.cpu.slot(i32 %slot)
  %word = load i64, ptr %at, align 8, !invariant.load !{}
  ret i64 %word
}

define ptr @warpway_state_pointer(i32 %slot) {
  %at = call ptr @warpway.cpu.slot(i32 %slot)
  %pointer = load ptr, ptr %at, align 8, !invariant.load !{}
  ret ptr %pointer
}

define void @warpway_opaque(ptr %pointer) {
  call void asm sideeffect "", "r,~{memory}"(ptr %pointer)
  ret void
}

; Makes the item at %x of the current row the current one.
define void @warpway.cpu.enter(i64 %x) {
  %item = call ptr @warpway.cpu.item()
  %at = getelementptr inbounds %item, ptr %item, i64 0, i32 1, i64 0
  store i64 %x, ptr %at, align 8
  ret void
}

; Notes the group's position along one dimension, and returns its first item and its end.
define internal { i64, i64 } @warpway.cpu.extent(ptr %launch, ptr %item, i64 %dimension, i64 %group) {
  %group.at = getelementptr inbounds %item, ptr %item, i64 0, i32 2, i64 %dimension
  %items.at = getelementptr inbounds %launch, ptr %launch, i64 0, i32 2, i64 %dimension
  %size.at = getelementptr inbounds %launch, ptr %launch, i64 0, i32 3, i64 %dimension
  store i64 %group, ptr %group.at, align 8
  %items = load i64, ptr %items.at, align 8
  %size = load i64, ptr %size.at, align 8
  %product = mul i64 %group, %size
  %whole = add i64 %product, %size
  %cut = call i64 @llvm.umin.i64(i64 %whole, i64 %items)
  ; A grid has fewer than 2^63 items. Saying so lets LLVM reason about checks of an index.
  %first = and i64 %product, 9223372036854775807
  %end = and i64 %cut, 9223372036854775807
  %half = insertvalue { i64, i64 } poison, i64 %first, 0
  %extent = insertvalue { i64, i64 } %half, i64 %end, 1
  ret { i64, i64 } %extent
}

; Runs a group's items, a row at a time.
define void @warpway.cpu.rows(ptr %frame, ptr %item, { i64, i64 } %xs, { i64, i64 } %ys, { i64, i64 } %zs) {
start:
  %y.at = getelementptr inbounds %item, ptr %item, i64 0, i32 1, i64 1
  %z.at = getelementptr inbounds %item, ptr %item, i64 0, i32 1, i64 2
  %x.first = extractvalue { i64, i64 } %xs, 0
  %x.end = extractvalue { i64, i64 } %xs, 1
  %y.first = extractvalue { i64, i64 } %ys, 0
  %y.end = extractvalue { i64, i64 } %ys, 1
  %z.first = extractvalue { i64, i64 } %zs, 0
  %z.end = extractvalue { i64, i64 } %zs, 1
  br label %plane
plane:
  %z = phi i64 [ %z.first, %start ], [ %z.next, %plane.end ]
  store i64 %z, ptr %z.at, align 8
  br label %row
row:
  %y = phi i64 [ %y.first, %plane ], [ %y.next, %row ]
  store i64 %y, ptr %y.at, align 8
  call void @warpway.cpu.row(ptr %frame, ptr %item, i64 %x.first, i64 %x.end)
  %y.next = add nuw nsw i64 %y, 1
  %more.rows = icmp slt i64 %y.next, %y.end
  br i1 %more.rows, label %row, label %plane.end
plane.end:
  %z.next = add nuw nsw i64 %z, 1
  %more.planes = icmp slt i64 %z.next, %z.end
  br i1 %more.planes, label %plane, label %done
done:
  ret void
}

; The same for a kernel that was split at its barriers, and so has its own loops.
define void @warpway.cpu.whole_group(ptr %frame, ptr %item, { i64, i64 } %xs, { i64, i64 } %ys, { i64, i64 } %zs) {
  call void @warpway.cpu.row(ptr %frame, ptr %item, i64 0, i64 0)
  ret void
}

define internal void @warpway.cpu.move(i32 %dimension, i64 %local) {
  %item = call ptr @warpway.cpu.item()
  %group = call i64 @warpway_group_id(i32 %dimension)
  %size = call i64 @warpway_group_size(i32 %dimension)
  %first = mul i64 %group, %size
  %global = add nuw nsw i64 %first, %local
  %at = getelementptr inbounds %item, ptr %item, i64 0, i32 1, i32 %dimension
  store i64 %global, ptr %at, align 8
  ret void
}

; Makes the first item of this row of the group the current one.
define void @warpway.cpu.enter_row(i64 %y, i64 %z) {
  call void @warpway.cpu.move(i32 0, i64 0)
  call void @warpway.cpu.move(i32 1, i64 %y)
  call void @warpway.cpu.move(i32 2, i64 %z)
  ret void
}

; Runs groups %first to %end, counted along x first.
define void @warpway.cpu.groups(ptr %frame, ptr %launch, i64 %first, i64 %end) {
start:
  %item = alloca %item, align 8
  store ptr %launch, ptr %item, align 8
  %across.at = getelementptr inbounds %launch, ptr %launch, i64 0, i32 4, i64 0
  %down.at = getelementptr inbounds %launch, ptr %launch, i64 0, i32 4, i64 1
  %across = load i64, ptr %across.at, align 8
  %down = load i64, ptr %down.at, align 8
  br label %group
group:
  %number = phi i64 [ %first, %start ], [ %next, %group ]
  %group.x = urem i64 %number, %across
  %rows = udiv i64 %number, %across
  %group.y = urem i64 %rows, %down
  %group.z = udiv i64 %rows, %down
  %xs = call { i64, i64 } @warpway.cpu.extent(ptr %launch, ptr %item, i64 0, i64 %group.x)
  %ys = call { i64, i64 } @warpway.cpu.extent(ptr %launch, ptr %item, i64 1, i64 %group.y)
  %zs = call { i64, i64 } @warpway.cpu.extent(ptr %launch, ptr %item, i64 2, i64 %group.z)
  call void @warpway.cpu.rows(ptr %frame, ptr %item, { i64, i64 } %xs, { i64, i64 } %ys, { i64, i64 } %zs)
  %next = add nuw i64 %number, 1
  %more = icmp ult i64 %next, %end
  br i1 %more, label %group, label %done
done:
  ret void
}
