; The CPU's builtins, and the loops that run a range of groups.

; `warpway_device::abi::CpuLaunch`: state, worker, items, group size, group count.
%launch = type { ptr, i64, [3 x i64], [3 x i64], [3 x i64] }

; One item: the launch, its position, its group's, whether it may record a fault, whether it has
; met one, and whether it is known to pass the checks of its index. Unless the kernel makes calls,
; this stays in registers.
%item = type { ptr, [3 x i64], [3 x i64], i1, i1, i1 }

; Becomes a parameter.
declare ptr @warpway.cpu.item()
; Calls the kernel, with the arguments in a frame.
declare void @warpway.cpu.kernel(ptr, ptr)
declare i64 @llvm.umin.i64(i64, i64)
declare i64 @llvm.smin.i64(i64, i64)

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

; Whether a fault is to be recorded now. If not, it is noted for the item to be run again.
define i1 @warpway.cpu.may_record() {
  %item = call ptr @warpway.cpu.item()
  %records.at = getelementptr inbounds %item, ptr %item, i64 0, i32 3
  %faulted.at = getelementptr inbounds %item, ptr %item, i64 0, i32 4
  store i1 true, ptr %faulted.at
  %records = load i1, ptr %records.at
  ret i1 %records
}

define i1 @warpway.cpu.in_bounds() {
  %item = call ptr @warpway.cpu.item()
  %at = getelementptr inbounds %item, ptr %item, i64 0, i32 5
  %in.bounds = load i1, ptr %at
  ret i1 %in.bounds
}

; Runs the item at %x of a row, and returns whether it has met a fault.
define internal i1 @warpway.cpu.one(ptr %frame, ptr %item, i64 %x, i1 %careful) {
  %x.at = getelementptr inbounds %item, ptr %item, i64 0, i32 1, i64 0
  %records.at = getelementptr inbounds %item, ptr %item, i64 0, i32 3
  %faulted.at = getelementptr inbounds %item, ptr %item, i64 0, i32 4
  %in.bounds.at = getelementptr inbounds %item, ptr %item, i64 0, i32 5
  %quick = xor i1 %careful, true
  store i64 %x, ptr %x.at, align 8
  store i1 %careful, ptr %records.at
  store i1 false, ptr %faulted.at
  store i1 %quick, ptr %in.bounds.at
  call void @warpway.cpu.kernel(ptr %frame, ptr %item)
  %faulted = load i1, ptr %faulted.at
  ret i1 %faulted
}

; Runs items %first to %end of a row, of which there is at least one.
define void @warpway.cpu.row(ptr %frame, ptr %item, i64 %first, i64 %end, { i64, i64 } %bounds) {
start:
  br label %loop
loop:
  %x = phi i64 [ %first, %start ], [ %next, %loop ]
  %faulted = call i1 @warpway.cpu.one(ptr %frame, ptr %item, i64 %x, i1 true)
  %next = add nuw nsw i64 %x, 1
  %more = icmp slt i64 %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The same with two copies of the kernel. The quick one runs the items within %bounds, and may only
; note the first that faults, because recording would stop the vectoriser. The careful one runs the
; other items, and that one again.
define void @warpway.cpu.quick_row(ptr %frame, ptr %item, i64 %first, i64 %end, { i64, i64 } %bounds) {
start:
  %low = extractvalue { i64, i64 } %bounds, 0
  %high = extractvalue { i64, i64 } %bounds, 1
  %stop = call i64 @llvm.smin.i64(i64 %high, i64 %end)
  br label %choose
choose:
  %at = phi i64 [ %first, %start ], [ %resume, %next ]
  %after = add nuw nsw i64 %at, 1
  %above = icmp sge i64 %at, %low
  %below = icmp slt i64 %at, %stop
  %inside = and i1 %above, %below
  br i1 %inside, label %quick, label %careful, !prof !{!"branch_weights", i32 100, i32 1}
quick:
  %x = phi i64 [ %at, %choose ], [ %x.next, %quick ]
  %bad = phi i64 [ 9223372036854775807, %choose ], [ %bad.next, %quick ]
  %faulted = call i1 @warpway.cpu.one(ptr %frame, ptr %item, i64 %x, i1 false)
  %mine = select i1 %faulted, i64 %x, i64 9223372036854775807
  %bad.next = call i64 @llvm.smin.i64(i64 %bad, i64 %mine)
  %x.next = add nuw nsw i64 %x, 1
  %more = icmp slt i64 %x.next, %stop
  br i1 %more, label %quick, label %check
check:
  %clean = icmp eq i64 %bad.next, 9223372036854775807
  br i1 %clean, label %next, label %careful, !prof !{!"branch_weights", i32 100, i32 1}
careful:
  %which = phi i64 [ %at, %choose ], [ %bad.next, %check ]
  %then = phi i64 [ %after, %choose ], [ %stop, %check ]
  %again = call i1 @warpway.cpu.one(ptr %frame, ptr %item, i64 %which, i1 true)
  br label %next
next:
  %resume = phi i64 [ %stop, %check ], [ %then, %careful ]
  %unfinished = icmp slt i64 %resume, %end
  br i1 %unfinished, label %choose, label %done
done:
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
define void @warpway.cpu.rows(ptr %frame, ptr %item, { i64, i64 } %bounds, { i64, i64 } %xs, { i64, i64 } %ys, { i64, i64 } %zs) {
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
  call void @warpway.cpu.row(ptr %frame, ptr %item, i64 %x.first, i64 %x.end, { i64, i64 } %bounds)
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
define void @warpway.cpu.whole_group(ptr %frame, ptr %item, { i64, i64 } %bounds, { i64, i64 } %xs, { i64, i64 } %ys, { i64, i64 } %zs) {
  call void @warpway.cpu.kernel(ptr %frame, ptr %item)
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

; Makes the item at this position in the group the current one.
define void @warpway.cpu.enter(i64 %x, i64 %y, i64 %z) {
  call void @warpway.cpu.move(i32 0, i64 %x)
  call void @warpway.cpu.move(i32 1, i64 %y)
  call void @warpway.cpu.move(i32 2, i64 %z)
  ret void
}

; Runs groups %first to %end, counted along x first.
define void @warpway.cpu.groups(ptr %frame, { i64, i64 } %bounds, ptr %launch, i64 %first, i64 %end) {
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
  call void @warpway.cpu.rows(ptr %frame, ptr %item, { i64, i64 } %bounds, { i64, i64 } %xs, { i64, i64 } %ys, { i64, i64 } %zs)
  %next = add nuw i64 %number, 1
  %more = icmp ult i64 %next, %end
  br i1 %more, label %group, label %done
done:
  ret void
}
