; Line tables survive, with the calls that were inlined. Types and variables do not.
; has 7 14 15: distinct !DICompileUnit(language: DW_LANG_Rust,
; has 7 14 15: emissionKind: LineTablesOnly
; has 7 14 15: !DIFile(filename: "src/main.rs", directory: "/project")
; has 7 14 15: distinct !DISubprogram(name: "f", linkageName: "_f",
; has 7 14 15: distinct !DISubprogram(name: "helper, line: 9",
; has 7 14 15: line: 30, type:
; has 7 14 15: line: 31, column: 3)
; has 7 14 15: !DILocation(line: 32, column: 5, scope:
; has 7 14 15: distinct !DILocation(line: 12, column: 9, scope:
; has 7 14 15: !DILocation(line: 13, column: 2, scope:
; lacks 7 14 15: DILocalVariable
define i64 @f(i64 %x, i64 %y) !dbg !3 {
    #dbg_value(i64 %x, !10, !DIExpression(), !9)
  %sum = add i64 %x, %y, !dbg !7
  %order = call i64 @llvm.scmp(i64 %sum, i64 %x), !dbg !7
  ret i64 %order, !dbg !9
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1, producer: "rustc", isOptimized: true, emissionKind: FullDebug)
!1 = !DIFile(filename: "src/main.rs", directory: "/project")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", linkageName: "_f", scope: !12, file: !1, line: 10, type: !4, scopeLine: 11, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{!11, !11})
!5 = distinct !DISubprogram(name: "helper, line: 9", scope: !1, file: !1, line: 30, type: !4, spFlags: DISPFlagDefinition | DISPFlagLocalToUnit, unit: !0)
!6 = distinct !DILexicalBlock(scope: !5, file: !1, line: 31, column: 3)
!7 = !DILocation(line: 32, column: 5, scope: !6, inlinedAt: !8)
!8 = distinct !DILocation(line: 12, column: 9, scope: !3)
!9 = !DILocation(line: 13, column: 2, scope: !3)
!10 = !DILocalVariable(name: "x", arg: 1, scope: !3, file: !1, line: 10, type: !11)
!11 = !DIBasicType(name: "u64", size: 64, encoding: DW_ATE_unsigned)
!12 = !DINamespace(name: "project", scope: null)
