; pass: merge-copied-meetings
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
