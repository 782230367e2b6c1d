; Valid, and unlike what compilers usually write.
; has 7 14 15: @llvm.global_dtors = appending global [1 x %entry]
; has 7 14 15: %entry = type { i32, void ()*, i8* }
; has 7 14 15: @llvm.masked.gather.v2p0i8.v2p0p0i8(<2 x i8**>
; has 7: @llvm.prefetch(i8*
; has 7: @llvm.powi.f32(
; has 14 15: @llvm.ptr.annotation.p0i8(
; has 7 14 15: @llvm.flt.rounds()
%entry = type { i32, ptr, ptr }
%unknown = type opaque
%0 = type opaque
%nothing = type { [0 x {}], [0 x ptr] }

@llvm.global_ctors = appending global [0 x { i32, ptr, ptr }] zeroinitializer
@llvm.global_dtors = appending global [1 x %entry] [%entry { i32 1, ptr @takes.arguments, ptr @0 }]
@named = external global { %unknown, ptr }
@0 = external global %0
@empty = global %nothing zeroinitializer
@rows = global [4 x { i32, ptr }] zeroinitializer
@lanes = global <2 x ptr> getelementptr ([4 x { i32, ptr }], ptr @rows, <2 x i64> zeroinitializer,
  <2 x i64> <i64 0, i64 1>, <2 x i32> splat (i32 1))
@within = global ptr getelementptr inbounds inrange(-8, 16) (i8, ptr @rows, i64 8)

declare i32 @takes.arguments(i32, ptr)

define ptr @1(ptr %entry) {
  %field = getelementptr %entry, ptr %entry, i64 0, i32 1
  %function = load ptr, ptr %field
  store i64 1, ptr %function
  %none = load ptr, ptr @empty
  ret ptr @named
never:
  %address = getelementptr { i8, ptr }, ptr %address, i64 1, i32 1
  %loaded = load ptr, ptr %loaded
  %frozen = freeze i8 %frozen
  %greatest = call i8 @llvm.smax(i8 %greatest, i8 %greatest)
  ret ptr %address
}

define void @intrinsics(ptr %p, <2 x i1> %mask) {
  %guard = alloca ptr
  call void @llvm.stackprotector(ptr %p, ptr %guard)
  %frame = call ptr @llvm.frameaddress(i32 0)
  call void @llvm.prefetch(ptr %p, i32 0, i32 3, i32 1)
  %size = call i64 @llvm.objectsize.i64(ptr %p, i1 false, i1 true, i1 false)
  %power = call float @llvm.powi(float 1.0, i32 2)
  %mode = call i32 @llvm.get.rounding()
  %region = call ptr @llvm.invariant.start(i64 1, ptr %p)
  call void @llvm.invariant.end(ptr %region, i64 1, ptr %p)
  %noted = call ptr @llvm.ptr.annotation(ptr %p, ptr %p, ptr %p, i32 1, ptr null)
  %packed = call <2 x i32> @llvm.masked.expandload(ptr align 4 %p, <2 x i1> %mask, <2 x i32> poison)
  %places = call <2 x ptr> @llvm.masked.load(ptr align 8 %p, <2 x i1> %mask, <2 x ptr> poison)
  %pointers = call <2 x ptr> @llvm.masked.gather(<2 x ptr> align 8 %places, <2 x i1> %mask, <2 x ptr> poison)
  %halves = atomicrmw fadd ptr %p, <2 x half> zeroinitializer monotonic
  call void @llvm.ubsantrap(i8 1)
  ret void
}
