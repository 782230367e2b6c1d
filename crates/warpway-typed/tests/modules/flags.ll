; Promises that a version cannot state are dropped, and the others are kept.
; has 7 14 15: %sum = add nuw nsw i64
; has 7 14 15: %half = lshr exact i64
; has 7 14 15: %joined = or i64
; has 7 14 15: fmul reassoc nnan contract float
; has 7 14 15: getelementptr inbounds i64, i64* %slot
; has 7 14 15: @llvm.lifetime.start.p0i8(i64 8,
; has 7: @llvm.memcpy.p0i8.p0i8.i64(i8* align 8
; has 7 14 15: argmemonly
; has 7: @read(i64* nocapture nonnull readonly dereferenceable(8) %from, i8 zeroext %unused)
; has 14 15: @read(i64* nocapture noundef nonnull readonly dereferenceable(8) %from, i8 zeroext %unused)
; has 7: @write(i64* sret %to, i64* %maybe, i64 %x)
; has 14 15: @write(i64* sret(i64) %to, i64* nonnull %maybe, i64 %x)
; has 7: %fixed = load volatile i64
; has 14 15: %fixed = freeze i64
; has 14 15: !alias.scope
; lacks 7: !alias.scope
; has 7 14 15: , !range
; lacks 7 14 15: !{i64 5, i64 6}
; has 7 14 15: !llvm.loop
; has 7 14 15: !{i32 7, !"PIC Level", i32 2}
define range(i64 0, -1) i64 @read(ptr captures(none) noundef nonnull readonly dereferenceable(8) %from, i8 zeroext %unused)
    memory(argmem: read) willreturn nounwind nosync {
  %value = load i64, ptr %from, !range !0, !noundef !{}
  %unused.poison = load i64, ptr %from, !range !{i64 5, i64 6}
  ret i64 %value
}

define void @write(ptr sret(i64) dead_on_unwind writable initializes((0, 8)) %to, ptr nonnull captures(address) %maybe, i64 %x) {
  store i64 %x, ptr %to
  ret void
}

define float @square(float nofpclass(nan) %x) uwtable(sync) "frame-pointer"="reserved" {
  %square = fmul reassoc nnan contract float %x, %x
  %wide = fpext nnan float %square to double
  ret float %square
}

define i64 @f(i64 %x, i64 %y) {
start:
  %slot = alloca i64, align 8
  %copy = alloca i64, align 8
  call void @llvm.lifetime.start(ptr %slot)
  call void @llvm.experimental.noalias.scope.decl(metadata !1)
  %low = and i64 %x, 65534
  %sum = add nuw nsw i64 %low, 2
  %half = lshr exact i64 %sum, 1
  %joined = or disjoint i64 %half, 1048576
  %narrow = trunc nuw nsw i64 %joined to i32
  %wide = zext nneg i32 %narrow to i64
  %is.less = icmp samesign ult i64 %wide, %sum
  %at = getelementptr inbounds nuw i64, ptr %slot, i64 0
  call void @llvm.assume(i1 true) [ "align"(ptr %at, i64 8) ]
  call void @write(ptr sret(i64) %at, ptr %at, i64 %wide)
  call void @llvm.memcpy.inline(ptr align 8 %copy, ptr align 8 %slot, i64 8, i1 false), !alias.scope !1
  call void @llvm.memset.inline(ptr %slot, i8 0, i64 8, i1 false)
  call void @llvm.lifetime.end(ptr %slot)
  %stack = call ptr @llvm.stacksave()
  %read = tail call i64 @count(i64 %y)
  call void @llvm.stackrestore(ptr %stack)
  %copied = call i64 @read(ptr %copy, i8 zeroext 0)
  %mixed = add nsw i64 %read, %copied
  %fixed = freeze i64 %mixed
  call void (...) @llvm.fake.use(i1 %is.less)
  ret i64 %fixed
}

define i64 @count(i64 %y) {
start:
  %limit = and i64 %y, 7
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %next = add i64 %i, 1
  %more = icmp ult i64 %i, %limit
  br i1 %more, label %loop, label %done, !llvm.loop !4, !prof !6
done:
  ret i64 %next
}

!llvm.module.flags = !{!7}
!0 = !{i64 0, i64 -1}
!1 = !{!2}
!2 = distinct !{!2, !3}
!3 = distinct !{!3}
!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.mustprogress"}
!6 = !{!"branch_weights", !"expected", i32 2000, i32 1}
!7 = !{i32 8, !"PIC Level", i32 2}
