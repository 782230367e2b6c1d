; pass: declare-builtins
declare i64 @warpway_global_id(i32)
declare void @__warpway_panic(ptr, ptr, ptr)
declare ptr @__warpway_alloc(i64, i64)
; expect:
;   declare noundef i64 @warpway_global_id(i32) nosync nounwind speculatable willreturn memory(none)
;   declare void @__warpway_panic(ptr, ptr, ptr) cold nomerge noreturn
;   declare noalias ptr @__warpway_alloc(i64, i64) allockind("alloc,uninitialized,aligned") allocsize(0) "alloc-family"="warpway"
