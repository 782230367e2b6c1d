; Barriers and subgroups. Each is reached by the whole group together.

define void @warpway_barrier() convergent {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
}

; The items of this warp: 32, but for the last of a group whose size is no multiple.
define internal i32 @warpway.ptx.lanes() {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %height = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %depth = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %planes = mul i32 %z, %height
  %row = add i32 %planes, %y
  %rows = mul i32 %row, %width
  %item = add i32 %rows, %x
  %area = mul i32 %width, %height
  %items = mul i32 %area, %depth
  %first = and i32 %item, -32
  %left = sub i32 %items, %first
  %lanes = call i32 @llvm.umin.i32(i32 %left, i32 32)
  ret i32 %lanes
}

define internal i32 @warpway.ptx.members() {
  %lanes = call i32 @warpway.ptx.lanes()
  %absent = sub i32 32, %lanes
  %members = lshr i32 -1, %absent
  ret i32 %members
}

define i32 @warpway_subgroup_shuffle(i32 %value, i32 %wanted) convergent {
  %lanes = call i32 @warpway.ptx.lanes()
  %members = call i32 @warpway.ptx.members()
  %own = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %exists = icmp ult i32 %wanted, %lanes
  %lane = select i1 %exists, i32 %wanted, i32 %own
  %got = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 %members, i32 %value, i32 %lane, i32 31)
  ret i32 %got
}

define i32 @warpway_subgroup_ballot(i32 %vote) convergent {
  %members = call i32 @warpway.ptx.members()
  %yes = icmp ne i32 %vote, 0
  %votes = call i32 @llvm.nvvm.vote.ballot.sync(i32 %members, i1 %yes)
  ret i32 %votes
}
