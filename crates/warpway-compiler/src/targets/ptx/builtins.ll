; PTX's builtins. Words that start with a dollar sign are filled in first.

; The launcher writes the state. Until then it names a fault record of the module's own and a small
; stack, so that the kernel also works when a program loads it without Warpway.
@__warpway_fault = addrspace(1) global [$FAULT x i8] zeroinitializer, align 8
@__warpway_state = addrspace(4) externally_initialized global $STATE {
  ptr addrspacecast (ptr addrspace(1) @__warpway_fault to ptr), i64 0, i64 512, $REST zeroinitializer
}, align 8

define internal i64 @warpway.ptx.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 %beyond) {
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
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %picked = call i64 @warpway.ptx.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %picked
}

define i64 @warpway_group_id(i32 %dimension) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %picked = call i64 @warpway.ptx.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %picked
}

define i64 @warpway_group_size(i32 %dimension) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %picked = call i64 @warpway.ptx.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 1)
  ret i64 %picked
}

define i64 @warpway_group_count(i32 %dimension) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()
  %picked = call i64 @warpway.ptx.pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 1)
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
  %multiprocessor = call i32 @llvm.nvvm.read.ptx.sreg.smid()
  %warp = call i32 @llvm.nvvm.read.ptx.sreg.warpid()
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %high = shl i32 %multiprocessor, 11
  %middle = shl i32 %warp, 5
  %upper = or i32 %high, %middle
  %number = or i32 %upper, %lane
  %spread = mul i32 %number, -1640531527
  ret i32 %spread
}

define i64 @warpway_state_word(i32 %slot) {
  %at = getelementptr inbounds i64, ptr addrspace(4) @__warpway_state, i32 %slot
  %word = load i64, ptr addrspace(4) %at, align 8, !invariant.load !{}
  ret i64 %word
}

define ptr @warpway_state_pointer(i32 %slot) {
  %at = getelementptr inbounds i64, ptr addrspace(4) @__warpway_state, i32 %slot
  %pointer = load ptr, ptr addrspace(4) %at, align 8, !invariant.load !{}
  ret ptr %pointer
}

define void @warpway_opaque(ptr %pointer) {
  call void asm sideeffect "", "l,~{memory}"(ptr %pointer)
  ret void
}
