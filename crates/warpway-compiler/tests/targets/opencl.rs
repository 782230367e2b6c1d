//! What the CPU runtimes would not notice, read from the written module.

use std::collections::HashMap;

use warpway_compiler::{Compiler, Input, Job, Source, Stage, Toolchain};

/// The words of each instruction that `kernel` compiles to.
fn compile(text: &str) -> Vec<Vec<String>> {
    let source = Source::new([Input::Bytes("test.ll".into(), text.into())], "kernel");
    let mut job = Job::new(source, vec!["spirv".into()]);
    job.stop_at = Some(Stage::Asm);
    let compiled = Compiler::new(Toolchain::find().unwrap()).unwrap().compile(&job).unwrap();
    let text = String::from_utf8_lossy(&compiled.files[0]).into_owned();
    text.lines().map(|line| line.split_whitespace().map(String::from).collect()).collect()
}

fn count(module: &[Vec<String>], word: &str) -> usize {
    module.iter().flatten().filter(|it| *it == word).count()
}

/// The storage class that each volatile store goes to, sorted.
fn stored_classes(module: &[Vec<String>]) -> Vec<&str> {
    let defined: HashMap<_, _> = module
        .iter()
        .filter(|it| it.len() > 3 && it[1] == "=")
        .map(|it| (&it[0], &it[3]))
        .collect();
    let stores = module.iter().filter(|it| it[0] == "OpStore" && it[3].contains("Volatile"));
    let mut classes: Vec<_> = stores.map(|store| defined[defined[&store[1]]].as_str()).collect();
    classes.sort();
    classes
}

const PUT: &str = "
define internal void @put(ptr %p) noinline {
  store volatile i32 1, ptr %p
  ret void
}";

#[test]
fn a_function_is_written_once_for_each_space() {
    let module = compile(&format!(
        "{PUT}
define void @kernel(ptr %buffer) {{
  %slot = alloca i32
  call void @put(ptr %slot)
  call void @put(ptr %buffer)
  ret void
}}"
    ));
    assert_eq!(stored_classes(&module), ["CrossWorkgroup", "Function"]);
    assert_eq!(count(&module, "GenericPointer"), 0);
}

#[test]
fn a_test_for_null_needs_no_generic_pointer() {
    let module = compile(
        "
define void @kernel(ptr %buffer, ptr %optional) {
  %absent = icmp eq ptr %optional, null
  %flag = zext i1 %absent to i32
  store i32 %flag, ptr %buffer
  ret void
}",
    );
    let declared = module.iter().filter(|it| it[0] == "OpCapability");
    let mut capabilities: Vec<_> = declared.map(|it| it[1].as_str()).collect();
    capabilities.sort();
    assert_eq!(capabilities, ["Addresses", "Int64", "Int8", "Kernel"]);
}

#[test]
fn a_pointer_that_may_be_anywhere_is_generic() {
    let module = compile(&format!(
        "{PUT}
define void @kernel(ptr %buffer, i1 %which, i64 %address) {{
  %slot = alloca i32
  %either = select i1 %which, ptr %slot, ptr %buffer
  call void @put(ptr %either)
  %loaded = load ptr, ptr %buffer
  store volatile i32 2, ptr %loaded
  %made = inttoptr i64 %address to ptr
  store volatile i32 3, ptr %made
  ret void
}}"
    ));
    assert_eq!(stored_classes(&module), ["Generic"; 3]);
    assert_eq!(count(&module, "OpGenericCastToPtr"), 0);
}

#[test]
fn a_plain_kernel_has_no_casts_no_contraction_and_few_capabilities() {
    let module = compile(
        "
declare i64 @warpway_global_id(i32)
define void @kernel(ptr %xs, float %a) {
  %i = call i64 @warpway_global_id(i32 0)
  %row = getelementptr [4 x i8], ptr %xs, i64 %i
  %at = getelementptr i8, ptr %row, i64 8
  %x = load float, ptr %at
  %y = call float @llvm.fmuladd.f32(float %x, float %a, float 1.0)
  store float %y, ptr %row
  ret void
}",
    );
    let counts = ["OpBitcast", "OpExtInst", "Float64", "OpUnreachable", "ContractionOff", "OpFMul"]
        .map(|it| count(&module, it));
    assert_eq!(counts, [0, 0, 0, 0, 1, 1]);
}

#[test]
fn an_atomic_is_tested_only_for_the_memories_that_it_can_be_in() {
    let tests = |other: &str| {
        let module = compile(&format!(
            "
define internal void @count(ptr %p) noinline {{
  atomicrmw add ptr %p, i64 1 monotonic
  ret void
}}
define void @kernel(ptr %buffer, ptr %second) {{
  %loaded = load ptr, ptr %second
  call void @count(ptr %buffer)
  call void @count(ptr %{other})
  ret void
}}"
        ));
        count(&module, "OpGenericCastToPtrExplicit")
    };
    assert_eq!([tests("second"), tests("loaded")], [0, 1]);
}

#[test]
fn many_checks_share_the_code_that_records_a_fault() {
    let check = |number| {
        format!(
            "
  %at{number} = getelementptr i1, ptr %flags, i64 {number}
  %bad{number} = load i1, ptr %at{number}
  br i1 %bad{number}, label %fault{number}, label %next{number}
fault{number}:
  call void @abort()
  unreachable
next{number}:
  call void @warpway_barrier()"
        )
    };
    let body: String = (0..8).map(check).collect();
    let declared = "declare void @abort()\ndeclare void @warpway_barrier()";
    let module =
        compile(&format!("{declared}\ndefine void @kernel(ptr %flags) {{{body}\nret void\n}}"));
    assert_eq!(count(&module, "OpAtomicCompareExchange"), 1);
}

#[test]
fn a_masked_access_becomes_branches() {
    let module = compile(
        "
define void @kernel(<4 x ptr> %to, i8 %bits) {
  %short = trunc i8 %bits to i4
  %mask = bitcast i4 %short to <4 x i1>
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> splat (i32 1), <4 x ptr> %to, i32 4, <4 x i1> %mask)
  ret void
}",
    );
    assert_eq!(count(&module, "OpBranchConditional"), 4);
}
