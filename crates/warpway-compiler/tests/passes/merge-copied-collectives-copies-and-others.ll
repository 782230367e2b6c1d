; pass: mark-convergent, merge-copied-collectives
; Copies become one, with the branch that leads to them. Calls at two places stay apart, and so do
; those of a macro, which have one place but follow each other.
declare void @warpway_barrier()
declare i32 @warpway_subgroup_ballot(i32)

define void @copied(i1 %own, i1 %shared, ptr %out) !dbg !3 {
start:
  br i1 %own, label %yes, label %no, !dbg !10
yes:
  %kept = load i32, ptr %out
  br i1 %shared, label %yes.meet, label %yes.rest, !dbg !11
yes.meet:
  call void @warpway_barrier(), !dbg !12
  br label %yes.rest
yes.rest:
  store volatile i32 %kept, ptr %out
  ret void
no:
  br i1 %shared, label %no.meet, label %no.rest, !dbg !11
no.meet:
  call void @warpway_barrier(), !dbg !12
  br label %no.rest
no.rest:
  ret void
}

define i32 @arguments(i1 %own) !dbg !4 {
start:
  br i1 %own, label %yes, label %no
yes:
  %ayes = call i32 @warpway_subgroup_ballot(i32 1), !dbg !20
  ret i32 %ayes
no:
  %noes = call i32 @warpway_subgroup_ballot(i32 0), !dbg !20
  %others = xor i32 %noes, -1
  ret i32 %others
}

define void @distinct(i1 %own) !dbg !5 {
start:
  br i1 %own, label %yes, label %no
yes:
  call void @warpway_barrier(), !dbg !30
  call void @warpway_barrier(), !dbg !30
  ret void
no:
  call void @warpway_barrier(), !dbg !31
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "a.rs", directory: "/")
!3 = distinct !DISubprogram(name: "copied", file: !2, type: !6, spFlags: DISPFlagDefinition, unit: !1)
!4 = distinct !DISubprogram(name: "arguments", file: !2, type: !6, spFlags: DISPFlagDefinition, unit: !1)
!5 = distinct !DISubprogram(name: "distinct", file: !2, type: !6, spFlags: DISPFlagDefinition, unit: !1)
!6 = !DISubroutineType(types: !{})
!10 = !DILocation(line: 1, scope: !3)
!11 = !DILocation(line: 2, scope: !3)
!12 = !DILocation(line: 3, scope: !3)
!20 = !DILocation(line: 4, scope: !4)
!30 = !DILocation(line: 5, scope: !5)
!31 = !DILocation(line: 6, scope: !5)
; expect:
;   declare void @warpway_barrier() convergent nomerge
;   declare i32 @warpway_subgroup_ballot(i32) convergent nomerge
;   define void @copied(i1 %own, i1 %shared, ptr %out) convergent nomerge !dbg !3 {
;   start:
;     %0 = alloca i32, align 4, !dbg !6
;     %1 = alloca i32, align 4, !dbg !6
;     br i1 %own, label %yes, label %merged1, !dbg !6
;   yes:
;     %kept = load i32, ptr %out, align 4
;     store i32 %kept, ptr %1, align 4, !dbg !7
;     br label %merged1, !dbg !7
;   merged1:
;     %2 = phi i32 [ 0, %yes ], [ 1, %start ], !dbg !7
;     store i32 %2, ptr %0, align 4, !dbg !7
;     call void @warpway.pin(), !dbg !7
;     %3 = load i32, ptr %0, align 4, !dbg !7
;     %cond3 = icmp eq i32 %3, 1, !dbg !7
;     br i1 %shared, label %part, label %part2, !dbg !7
;   part:
;     %. = select i1 %cond3, i32 1, i32 0, !dbg !8
;     call void @warpway_barrier(), !dbg !8
;     %cond4 = icmp eq i32 %., 1, !dbg !8
;     br i1 %cond4, label %common.ret, label %yes.rest, !dbg !8
;   part2:
;     br i1 %cond3, label %common.ret, label %yes.rest, !dbg !7
;   common.ret:
;     ret void
;   yes.rest:
;     %4 = load i32, ptr %1, align 4, !dbg !9
;     store volatile i32 %4, ptr %out, align 4
;     br label %common.ret
;   }
;   define i32 @arguments(i1 %own) convergent nomerge !dbg !10 {
;   start:
;     %0 = alloca i32, align 4, !dbg !11
;     %. = select i1 %own, i32 0, i32 1, !dbg !12
;     %.1 = select i1 %own, i32 1, i32 0, !dbg !12
;     %ayes = call i32 @warpway_subgroup_ballot(i32 %.1), !dbg !12
;     store i32 %ayes, ptr %0, align 4, !dbg !12
;     %cond = icmp eq i32 %., 1, !dbg !12
;     %1 = load i32, ptr %0, align 4, !dbg !11
;     br i1 %cond, label %2, label %common.ret, !dbg !12
;   common.ret:
;     %common.ret.op = phi i32 [ %others, %2 ], [ %1, %start ]
;     ret i32 %common.ret.op
;   2:
;     %others = xor i32 %1, -1
;     br label %common.ret
;   }
;   define void @distinct(i1 %own) convergent nomerge !dbg !13 {
;   start:
;     br i1 %own, label %yes, label %no
;   yes:
;     call void @warpway_barrier(), !dbg !14
;     call void @warpway_barrier(), !dbg !14
;     ret void
;   no:
;     call void @warpway_barrier(), !dbg !15
;     ret void
;   }
;   declare void @warpway.pin() convergent nounwind willreturn memory(inaccessiblemem: readwrite)
;   !llvm.module.flags = !{!0}
;   !llvm.dbg.cu = !{!1}
;   !0 = !{i32 2, !"Debug Info Version", i32 3}
;   !1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, isOptimized: false, runtimeVersion: 0, emissionKind: LineTablesOnly)
;   !2 = !DIFile(filename: "a.rs", directory: "/")
;   !3 = distinct !DISubprogram(name: "copied", scope: null, file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !1)
;   !4 = !DISubroutineType(types: !5)
;   !5 = !{}
;   !6 = !DILocation(line: 1, scope: !3)
;   !7 = !DILocation(line: 2, scope: !3)
;   !8 = !DILocation(line: 3, scope: !3)
;   !9 = !DILocation(line: 0, scope: !3)
;   !10 = distinct !DISubprogram(name: "arguments", scope: null, file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !1)
;   !11 = !DILocation(line: 0, scope: !10)
;   !12 = !DILocation(line: 4, scope: !10)
;   !13 = distinct !DISubprogram(name: "distinct", scope: null, file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !1)
;   !14 = !DILocation(line: 5, scope: !13)
;   !15 = !DILocation(line: 6, scope: !13)
