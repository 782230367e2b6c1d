; GCN's builtins. Words that start with a dollar sign are filled in first.

; The launcher writes the state. Until then it names a fault record of the module's own and a small
; stack, so that the kernel also works when a program loads it without Warpway.
@__warpway_fault = protected addrspace(1) global [$FAULT x i8] zeroinitializer, align 8
@__warpway_state = protected addrspace(4) externally_initialized global $STATE {
  ptr addrspacecast (ptr addrspace(1) @__warpway_fault to ptr), i64 0, i64 512, $REST zeroinitializer
}, align 8

define internal i64 @warpway.gcn.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 %beyond) {
  %is.x = icmp eq i32 %dimension, 0
  %is.y = icmp eq i32 %dimension, 1
  %is.z = icmp eq i32 %dimension, 2
  %from.z = select i1 %is.z, i32 %z, i32 %beyond
  %from.y = select i1 %is.y, i32 %y, i32 %from.z
  %picked = select i1 %is.x, i32 %x, i32 %from.y
  %wide = zext i32 %picked to i64
  ret i64 %wide
}

define i64 @warpway_local_id(i32 %dimension) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %picked = call i64 @warpway.gcn.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %picked
}

define i64 @warpway_group_id(i32 %dimension) {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  %picked = call i64 @warpway.gcn.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %picked
}

; No register holds the sizes. In code object version 5 the hidden arguments start with the three
; group counts, of 32 bits, and the three group sizes, of 16.
define internal i32 @warpway.gcn.count(i64 %dimension) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr inbounds i32, ptr addrspace(4) %hidden, i64 %dimension
  %count = load i32, ptr addrspace(4) %at, align 4, !invariant.load !{}, !noundef !{}
  ret i32 %count
}

define internal i32 @warpway.gcn.size(i64 %dimension) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %sizes = getelementptr inbounds i8, ptr addrspace(4) %hidden, i64 12
  %at = getelementptr inbounds i16, ptr addrspace(4) %sizes, i64 %dimension
  %size = load i16, ptr addrspace(4) %at, align 2, !invariant.load !{}, !noundef !{}, !range !{i16 1, i16 1025}
  %wide = zext i16 %size to i32
  ret i32 %wide
}

define i64 @warpway_group_size(i32 %dimension) {
  %x = call i32 @warpway.gcn.size(i64 0)
  %y = call i32 @warpway.gcn.size(i64 1)
  %z = call i32 @warpway.gcn.size(i64 2)
  %picked = call i64 @warpway.gcn.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 1)
  ret i64 %picked
}

define i64 @warpway_group_count(i32 %dimension) {
  %x = call i32 @warpway.gcn.count(i64 0)
  %y = call i32 @warpway.gcn.count(i64 1)
  %z = call i32 @warpway.gcn.count(i64 2)
  %picked = call i64 @warpway.gcn.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 1)
  ret i64 %picked
}

define i64 @warpway_global_id(i32 %dimension) {
  %group = call i64 @warpway_group_id(i32 %dimension)
  %size = call i64 @warpway_group_size(i32 %dimension)
  %local = call i64 @warpway_local_id(i32 %dimension)
  %first = mul nuw nsw i64 %group, %size
  %id = add nuw nsw i64 %first, %local
  ret i64 %id
}

define i32 @warpway_worker() {
  %x = call i64 @warpway_global_id(i32 0)
  %y = call i64 @warpway_global_id(i32 1)
  %z = call i64 @warpway_global_id(i32 2)
  %plane = mul i64 %z, 4099
  %row = add i64 %plane, %y
  %first = mul i64 %row, 65599
  %position = add i64 %first, %x
  %number = trunc i64 %position to i32
  %spread = mul i32 %number, -1640531527
  ret i32 %spread
}

; The instruction alone orders no memory.
define void @warpway_barrier() convergent {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

define i64 @warpway_state_word(i32 %slot) {
  %at = getelementptr inbounds i64, ptr addrspace(4) @__warpway_state, i32 %slot
  %word = load i64, ptr addrspace(4) %at, align 8, !invariant.load !{}
  ret i64 %word
}

define ptr @warpway_state_pointer(i32 %slot) {
  %at = getelementptr inbounds i64, ptr addrspace(4) @__warpway_state, i32 %slot
  %global = load ptr addrspace(1), ptr addrspace(4) %at, align 8, !invariant.load !{}
  %pointer = addrspacecast ptr addrspace(1) %global to ptr
  ret ptr %pointer
}

define void @warpway_opaque(ptr %pointer) {
  call void asm sideeffect "", "v,~{memory}"(ptr %pointer)
  ret void
}
