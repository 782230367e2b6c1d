//! Has every frame touch each of its pages in turn, as rustc's code does. A frame or a slot of
//! variable size that is larger than a page could otherwise step over the guard page below the
//! thread's stack, and write to whatever lies there.
//!
//! This runs last, so that it covers the functions that the vectoriser and the optimiser have made.
//!
//! ```text
//! before:  define void @f() {
//! after:   define void @f() "probe-stack"="inline-asm" {
//! ```

use warpway_llvm::{Attribute, Module, Place};

pub(super) fn probe_stack(module: &Module) {
    for function in module.definitions() {
        function.add_attribute(Place::Function, Attribute::Text("probe-stack", "inline-asm"));
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::rc::Rc;

    use crate::{Compiler, Input, Job, Source, Stage, Toolchain};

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
        compiler.compile(&Job { is_function: true, ..kernel.clone() }).unwrap();
        assert_eq!(probing_loops(), 2);
        compiler.jit(&kernel).unwrap();
        assert_eq!(probing_loops(), 2);
    }
}
