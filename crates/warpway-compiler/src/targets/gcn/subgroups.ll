; A subgroup is a wave of 32, or half a wave of 64. Each operation is reached by the whole group
; together.

; Items fill waves along x first, then y, then z.
define internal i32 @warpway.gcn.item() {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %width = call i32 @warpway.gcn.size(i64 0)
  %height = call i32 @warpway.gcn.size(i64 1)
  %planes = mul i32 %z, %height
  %row = add i32 %planes, %y
  %rows = mul i32 %row, %width
  %item = add i32 %rows, %x
  ret i32 %item
}

; An item that asks for a lane that its subgroup lacks gets its own value.
define i32 @warpway_subgroup_shuffle(i32 %value, i32 %wanted) convergent {
  %width = call i32 @warpway.gcn.size(i64 0)
  %height = call i32 @warpway.gcn.size(i64 1)
  %depth = call i32 @warpway.gcn.size(i64 2)
  %area = mul i32 %width, %height
  %items = mul i32 %area, %depth
  %item = call i32 @warpway.gcn.item()
  %first = and i32 %item, -32
  %left = sub i32 %items, %first
  %lanes = call i32 @llvm.umin.i32(i32 %left, i32 32)
  %exists = icmp ult i32 %wanted, %lanes
  %other = add i32 %first, %wanted
  %source = select i1 %exists, i32 %other, i32 %item
  %lane = urem i32 %source, $WAVE
  %address = shl i32 %lane, 2
  %got = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %value)
  ret i32 %got
}

define i32 @warpway_subgroup_ballot(i32 %vote) convergent {
  %yes = icmp ne i32 %vote, 0
  %votes = call i$WAVE @llvm.amdgcn.ballot.i$WAVE(i1 %yes)
  %halves = bitcast i$WAVE %votes to <$HALVES x i32>
  %item = call i32 @warpway.gcn.item()
  %subgroup = lshr i32 %item, 5
  %half = urem i32 %subgroup, $HALVES
  %own = extractelement <$HALVES x i32> %halves, i32 %half
  ret i32 %own
}
