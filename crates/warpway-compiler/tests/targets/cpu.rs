//! Code for the CPU cannot step over the guard page of its stack.

use std::cell::RefCell;
use std::rc::Rc;

use warpway_compiler::{Compiler, Input, Job, Source, Stage, Toolchain};

/// One function has a large frame, and one a slot of variable size.
const MODULE: &str = "
declare void @warpway_opaque(ptr)
define internal void @fixed() noinline {
  %array = alloca [100000 x i8]
  call void @warpway_opaque(ptr %array)
  ret void
}
define internal void @variable(i64 %size) noinline {
  %array = alloca i8, i64 %size
  call void @warpway_opaque(ptr %array)
  ret void
}
define void @entry(i64 %size) {
  call void @fixed()
  call void @variable(i64 %size)
  ret void
}";

#[test]
fn kernels_plain_functions_and_the_jit_take_their_stack_a_page_at_a_time() {
    let mut compiler = Compiler::new(Toolchain::find().unwrap()).unwrap();
    let assembly = Rc::new(RefCell::new(String::new()));
    let seen = Rc::clone(&assembly);
    compiler.observe(move |stage, _, text| {
        if stage == Stage::Asm {
            seen.replace(text.into());
        }
    });
    let probing_loops = || assembly.take().matches("$4096, %rsp").count();
    let source = Source::new([Input::Bytes("test.ll".into(), MODULE.into())], "entry");
    let kernel = Job::new(source, vec!["cpu:baseline".into()]);
    compiler.compile(&kernel).unwrap();
    assert_eq!(probing_loops(), 2);
    compiler.compile(&Job::function(kernel.source.clone(), kernel.targets.clone())).unwrap();
    assert_eq!(probing_loops(), 2);
    compiler.jit(&kernel).unwrap();
    assert_eq!(probing_loops(), 2);
}
