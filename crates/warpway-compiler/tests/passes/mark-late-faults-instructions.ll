; pass: mark-absent-features, mark-late-faults
; The fixed slot and the SSE2 instruction cannot fault. `malloc` is no longer known to return.
declare i32 @warpway.cpuid(i32, i32)
declare ptr @malloc(i64) willreturn allockind("alloc") memory(inaccessiblemem: readwrite)

define void @kernel(i64 %n, <2 x i64> %x) "warpway-kernel" {
  %fixed = alloca i8
  %features = call i32 @warpway.cpuid(i32 1, i32 2)
  %array = alloca i8, i64 %n
  call void @llvm.x86.sse2.pause()
  %mixed = call <2 x i64> @llvm.x86.aesni.aesimc(<2 x i64> %x)
  %block = call ptr @malloc(i64 %n)
  call void @llvm.trap()
  unreachable
}
; expect:
;   declare i32 @warpway.cpuid(i32, i32)
;   declare ptr @malloc(i64) allockind("alloc")
;   define void @kernel(i64 %n, <2 x i64> %x) "warpway-kernel" {
;     %fixed = alloca i8, align 1
;     %features = call i32 @warpway.cpuid(i32 1, i32 2)
;     call void @warpway_opaque(ptr null)
;     %array = alloca i8, i64 %n, align 1
;     call void @llvm.x86.sse2.pause()
;     call void @warpway_opaque(ptr null)
;     %mixed = call <2 x i64> @llvm.x86.aesni.aesimc(<2 x i64> %x)
;     %block = call ptr @malloc(i64 %n)
;     call void @warpway_opaque(ptr null)
;     call void @llvm.trap()
;     unreachable
;   }
;   declare void @warpway_opaque(ptr)
