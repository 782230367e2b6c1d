declare i64 @warpway_local_id(i32) nounwind speculatable willreturn memory(none)
declare i64 @warpway_group_size(i32) nounwind speculatable willreturn memory(none)
declare void @warpway.subgroup_barrier() convergent nomerge
; The offset of the words whose turn it is, and the end of an item's reading.
declare i64 @warpway.subgroup.turn()
declare void @warpway.subgroup.done()
; One or two words for each item.
declare ptr @warpway.shared.exchange.address()

; Leaves %value for the others, and returns the subgroup's words, this item's lane, and the lanes
; that there are.
define { ptr, i32, i32 } @warpway.subgroup.publish(i32 %value) convergent {
  %x = call i64 @warpway_local_id(i32 0)
  %y = call i64 @warpway_local_id(i32 1)
  %z = call i64 @warpway_local_id(i32 2)
  %width = call i64 @warpway_group_size(i32 0)
  %height = call i64 @warpway_group_size(i32 1)
  %depth = call i64 @warpway_group_size(i32 2)
  %planes = mul i64 %z, %height
  %row = add i64 %planes, %y
  %rows = mul i64 %row, %width
  %item = add i64 %rows, %x
  %area = mul i64 %width, %height
  %items = mul i64 %area, %depth
  %both = call ptr @warpway.shared.exchange.address()
  %turn = call i64 @warpway.subgroup.turn()
  %all = getelementptr inbounds i8, ptr %both, i64 %turn
  %mine = getelementptr inbounds i32, ptr %all, i64 %item
  store i32 %value, ptr %mine, align 4
  call void @warpway.subgroup_barrier()
  %first = and i64 %item, -32
  %words = getelementptr inbounds i32, ptr %all, i64 %first
  %short = trunc i64 %item to i32
  %lane = and i32 %short, 31
  %left = sub i64 %items, %first
  %left.short = trunc i64 %left to i32
  %lanes = call i32 @llvm.umin.i32(i32 %left.short, i32 32)
  %one = insertvalue { ptr, i32, i32 } poison, ptr %words, 0
  %two = insertvalue { ptr, i32, i32 } %one, i32 %lane, 1
  %three = insertvalue { ptr, i32, i32 } %two, i32 %lanes, 2
  ret { ptr, i32, i32 } %three
}

define i32 @warpway_subgroup_shuffle(i32 %value, i32 %wanted) convergent {
  %subgroup = call { ptr, i32, i32 } @warpway.subgroup.publish(i32 %value)
  %words = extractvalue { ptr, i32, i32 } %subgroup, 0
  %own = extractvalue { ptr, i32, i32 } %subgroup, 1
  %lanes = extractvalue { ptr, i32, i32 } %subgroup, 2
  %exists = icmp ult i32 %wanted, %lanes
  %lane = select i1 %exists, i32 %wanted, i32 %own
  %theirs = getelementptr inbounds i32, ptr %words, i32 %lane
  %got = load i32, ptr %theirs, align 4
  call void @warpway.subgroup.done()
  ret i32 %got
}

define i32 @warpway_subgroup_ballot(i32 %vote) convergent {
start:
  %subgroup = call { ptr, i32, i32 } @warpway.subgroup.publish(i32 %vote)
  %words = extractvalue { ptr, i32, i32 } %subgroup, 0
  %lanes = extractvalue { ptr, i32, i32 } %subgroup, 2
  br label %count
count:
  %lane = phi i32 [ 0, %start ], [ %next, %count ]
  %so.far = phi i32 [ 0, %start ], [ %votes, %count ]
  %theirs = getelementptr inbounds i32, ptr %words, i32 %lane
  %word = load i32, ptr %theirs, align 4
  %yes = icmp ne i32 %word, 0
  %one = zext i1 %yes to i32
  %bit = shl i32 %one, %lane
  %votes = or i32 %so.far, %bit
  %next = add nuw i32 %lane, 1
  %more = icmp ult i32 %next, %lanes
  br i1 %more, label %count, label %done
done:
  call void @warpway.subgroup.done()
  ret i32 %votes
}
