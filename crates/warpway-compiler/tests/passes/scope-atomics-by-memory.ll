; pass: scope-atomics-for-ptx, narrow-scopes-for-ptx
; Only what is surely in shared memory, and is in no order with other groups, gets the group's scope.
@tile = addrspace(3) global [8 x i32] poison
define void @kernel(ptr %buffer, i1 %which, i64 %i) {
  %shared = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
  %either = select i1 %which, ptr %shared, ptr %buffer
  %a = atomicrmw add ptr %buffer, i32 1 release
  %b = atomicrmw add ptr %shared, i32 1 release
  %c = atomicrmw add ptr %shared, i32 1 seq_cst
  %d = load atomic i32, ptr %either acquire, align 4
  fence acquire
  fence syncscope("singlethread") seq_cst
  ret void
}
; expect:
;   @tile = addrspace(3) global [8 x i32] poison
;   define void @kernel(ptr %buffer, i1 %which, i64 %i) {
;     %shared = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %i
;     %either = select i1 %which, ptr %shared, ptr %buffer
;     %a = atomicrmw add ptr %buffer, i32 1 syncscope("device") release, align 4
;     %b = atomicrmw add ptr %shared, i32 1 syncscope("block") release, align 4
;     %c = atomicrmw add ptr %shared, i32 1 syncscope("device") seq_cst, align 4
;     %d = load atomic i32, ptr %either syncscope("device") acquire, align 4
;     fence syncscope("device") acquire
;     fence syncscope("singlethread") seq_cst
;     ret void
;   }
