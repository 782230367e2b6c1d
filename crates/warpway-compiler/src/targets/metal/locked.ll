; One atomic operation of 64 bits. Words that start with a dollar sign are filled in first.
;
; The lanes of a SIMD-group run in step, so one that spins would stop the one that holds the lock.
; Here a lane takes the lock, works and gives it back within one turn of the loop, and the ballot
; has all lanes leave together, so that no compiler can move the work behind the loop.

define i64 @$NAME(ptr addrspace($SPACE) %address, i64 %value, i64 %expected) convergent nounwind {
start:
  %locks = call ptr addrspace(1) @warpway.locks()
  %number = ptrtoint ptr addrspace($SPACE) %address to i64
  %word = lshr i64 %number, 3
  %index = and i64 %word, $LAST
  %lock = getelementptr i32, ptr addrspace(1) %locks, i64 %index
  %upper = getelementptr i32, ptr addrspace($SPACE) %address, i64 1
  br label %turn

turn:
  %waits = phi i1 [ true, %start ], [ %still, %vote ]
  %earlier = phi i64 [ 0, %start ], [ %result, %vote ]
  br i1 %waits, label %try, label %vote

try:
  %holder = atomicrmw xchg ptr addrspace(1) %lock, i32 1 monotonic
  %won = icmp eq i32 %holder, 0
  br i1 %won, label %read, label %vote

read:
  fence seq_cst
  %low = load atomic i32, ptr addrspace($SPACE) %address monotonic, align 4
  %high = load atomic i32, ptr addrspace($SPACE) %upper monotonic, align 4
  %low.wide = zext i32 %low to i64
  %high.wide = zext i32 %high to i64
  %raised = shl i64 %high.wide, 32
  %load = or i64 %raised, %low.wide
  ; One of these is used.
  %xchg = or i64 %value, 0
  %add = add i64 %load, %value
  %sub = sub i64 %load, %value
  %and = and i64 %load, %value
  %or = or i64 %load, %value
  %xor = xor i64 %load, %value
  %max = call i64 @llvm.smax.i64(i64 %load, i64 %value)
  %min = call i64 @llvm.smin.i64(i64 %load, i64 %value)
  %umax = call i64 @llvm.umax.i64(i64 %load, i64 %value)
  %umin = call i64 @llvm.umin.i64(i64 %load, i64 %value)
  %matches = icmp eq i64 %load, %expected
  %cmpxchg = select i1 %matches, i64 %value, i64 %load
  %changes = icmp ne i64 %$OPERATION, %load
  br i1 %changes, label %write, label %release

write:
  %new.low = trunc i64 %$OPERATION to i32
  %lowered = lshr i64 %$OPERATION, 32
  %new.high = trunc i64 %lowered to i32
  store atomic i32 %new.low, ptr addrspace($SPACE) %address monotonic, align 4
  store atomic i32 %new.high, ptr addrspace($SPACE) %upper monotonic, align 4
  br label %release

release:
  fence seq_cst
  store atomic i32 0, ptr addrspace(1) %lock monotonic, align 4
  br label %vote

vote:
  %still = phi i1 [ false, %turn ], [ true, %try ], [ false, %release ]
  %result = phi i64 [ %earlier, %turn ], [ 0, %try ], [ %load, %release ]
  %waiting = call i64 @air.simd_ballot.i64(i1 %still)
  %again = icmp ne i64 %waiting, 0
  br i1 %again, label %turn, label %end

end:
  ret i64 %result
}

declare ptr addrspace(1) @warpway.locks()
declare i64 @air.simd_ballot.i64(i1) convergent nounwind willreturn
