; pass: define-c-library
; `floor` has the wrong type, and the runtime has no `getpid`, so both are left to be refused.
declare float @floorf(float)
declare i32 @floor(i32)
declare i32 @bcmp(ptr, ptr, i64)
declare i32 @getpid()
; expect:
;   define internal float @floorf(float %0) alwaysinline {
;   start:
;     %1 = call float @llvm.floor.f32(float %0)
;     ret float %1
;   }
;   declare i32 @floor(i32)
;   define internal i32 @bcmp(ptr %0, ptr %1, i64 %2) alwaysinline {
;   start:
;     %3 = call i32 @__warpway_c_memcmp(ptr %0, ptr %1, i64 %2)
;     ret i32 %3
;   }
;   declare i32 @getpid()
;   declare i32 @__warpway_c_memcmp(ptr, ptr, i64)
