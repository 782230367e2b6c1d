//! The debug records of a removed instruction stay in its block, or end with that block.

mod support;

use support::llvm;
use warpway_llvm::{Builder, Context, Module, Value};

/// Enough that the allocator gives some of the freed blocks' addresses to new ones.
const FUNCTIONS: usize = 200;

fn with_records(context: &Context) -> Module {
    let mut text = String::from(
        "!llvm.dbg.cu = !{!0}
         !llvm.module.flags = !{!2}
         !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
         !1 = !DIFile(filename: \"a.c\", directory: \"\")
         !2 = !{i32 2, !\"Debug Info Version\", i32 3}
         !3 = !DISubroutineType(types: !{})\n",
    );
    for index in 0..FUNCTIONS {
        let (scope, variable) = (4 + 2 * index, 5 + 2 * index);
        text += &format!(
            "define void @f{index}(i32 %x) !dbg !{scope} {{
               %sum = add i32 %x, 1
                 #dbg_value(i32 0, !{variable}, !DIExpression(), !DILocation(scope: !{scope}))
               ret void
             }}
             !{scope} = distinct !DISubprogram(type: !3, unit: !0, spFlags: DISPFlagDefinition)
             !{variable} = !DILocalVariable(name: \"x\", scope: !{scope})\n"
        );
    }
    let module = context.parse("test", text.as_bytes()).unwrap();
    assert_eq!(records(&module), FUNCTIONS);
    module
}

fn records(module: &Module) -> usize {
    module.to_text().matches("#dbg_value").count()
}

/// Fills the gaps in the heap with blocks, before anything else can take them.
#[track_caller]
fn assert_new_blocks_are_clean(context: &Context) {
    let module = context.parse("next", b"define void @g() { ret void }").unwrap();
    let last = module.function("g").unwrap().entry();
    let blocks: Vec<_> = (0..100 * FUNCTIONS).map(|_| last.insert_before("")).collect();
    blocks.into_iter().for_each(|block| _ = Builder::at_end(block).unreachable());
    assert_eq!(records(&module), 0);
}

#[test]
fn a_deleted_body_leaves_none_to_later_blocks() {
    let context = Context::new(llvm());
    let mut module = with_records(&context);
    module.definitions().into_iter().for_each(Value::delete_body);
    module.run_passes("globaldce", None).unwrap();
    assert_new_blocks_are_clean(&context);
}

#[test]
fn a_module_dropped_halfway_through_an_edit_leaves_none_to_later_blocks() {
    let edits: [fn(Value<'_>); 3] = [
        |function| function.delete_body(),
        |function| function.entry().terminator().erase(),
        |function| {
            let entry = function.entry();
            Builder::at_end(entry.insert_before("")).take(entry.terminator());
        },
    ];
    for edit in edits {
        let context = Context::new(llvm());
        let module = with_records(&context);
        module.definitions().into_iter().for_each(edit);
        drop(module);
        assert_new_blocks_are_clean(&context);
    }
}

#[test]
fn a_block_that_is_cut_short_keeps_them_before_its_new_end() {
    for backwards in [false, true] {
        let module = with_records(&Context::new(llvm()));
        for function in module.definitions() {
            let mut rest = function.instructions();
            Builder::before(rest[0]).unreachable();
            if backwards {
                rest.reverse();
            }
            rest.into_iter().for_each(Value::erase);
        }
        module.verify().unwrap();
        assert_eq!(records(&module), FUNCTIONS);
    }
}
