; pass: hide-host-state
@limit = internal global i32 0
@depth = internal thread_local global i32 0
@table = internal constant i32 7
; expect:
;   @warpway.host.limit = dso_local externally_initialized global i32 0
;   @warpway.host.depth = dso_local thread_local externally_initialized global i32 0
;   @table = internal constant i32 7
