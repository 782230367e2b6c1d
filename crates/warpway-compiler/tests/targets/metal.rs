//! What the emulator would not notice, read from the last IR.

use warpway_compiler::{Code, Compiled, Compiler, Error, Input, Job, Source, Stage, Toolchain};

fn compile(target: &str, text: &str, stop_at: Option<Stage>) -> Result<Compiled, Error> {
    let source = Source::new([Input::Bytes("test.ll".into(), text.into())], "k");
    let mut job = Job::new(source, vec![target.into()]);
    job.stop_at = stop_at;
    Compiler::new(Toolchain::find().unwrap()).unwrap().compile(&job)
}

fn kernel(body: &str) -> String {
    format!(
        "declare ptr @malloc(i64)\ndeclare ptr @warpway_shared(i64, i64)\n\
         define void @k(ptr %p, ptr %q, i64 %i) {{\n{body}\nret void\n}}"
    )
}

fn legal(body: &str) -> String {
    let mut compiled = compile("metal", &kernel(body), Some(Stage::Legal)).unwrap();
    String::from_utf8(compiled.files.remove(0)).unwrap()
}

/// The functions of AIR's that are called, in order.
fn calls(text: &str) -> Vec<&str> {
    let calls = text.lines().filter(|line| line.contains("call "));
    calls.filter_map(|line| Some(line.split_once("@air.")?.1.split_once('(')?.0)).collect()
}

#[test]
fn an_ordered_atomic_stands_between_fences() {
    let (fence, add) = ("atomic.fence", "atomic.global.add.u.i32");
    for (ordering, expected) in [
        ("monotonic", &[add][..]),
        ("release", &[fence, add]),
        ("acquire", &[add, fence]),
        ("seq_cst", &[fence, add, fence]),
    ] {
        assert_eq!(calls(&legal(&format!("atomicrmw add ptr %p, i32 1 {ordering}"))), expected);
    }
    let relaxed = "%x = load atomic i32, ptr %p unordered, align 4
                   store atomic i32 %x, ptr %q monotonic, align 4
                   atomicrmw fadd ptr %q, float 1.0 monotonic";
    let expected = ["atomic.global.load.i32", "atomic.global.store.i32", "atomic.global.add.f32"];
    assert_eq!(calls(&legal(relaxed)), expected);
}

#[test]
fn what_a_fence_publishes_is_coherent() {
    let text = legal(
        "%x = load i32, ptr %q, align 2
         %y = uitofp i32 %x to float
         %at = getelementptr float, ptr %q, i64 %i
         store float %y, ptr %at
         store atomic i32 1, ptr %p release, align 4",
    );
    let (half, float) = ("load.device_coherent.i16.p1i16", "store.device_coherent.f32.p1f32");
    assert_eq!(calls(&text), [half, half, float, "atomic.fence", "atomic.global.store.i32"]);
}

#[test]
fn macos_14_refuses_only_what_takes_a_fence() {
    for (body, message) in [
        ("fence acquire", "orders its accesses"),
        ("atomicrmw add ptr %p, i32 1 release", "is not relaxed"),
        ("atomicrmw add ptr %p, i64 1 monotonic", "of 64 bits"),
        ("%block = call ptr @malloc(i64 %i)\nstore ptr %block, ptr %p", "allocates"),
    ] {
        let Err(Error::Refused(all)) = compile("metal:14", &kernel(body), None) else {
            panic!("{body}")
        };
        assert!(all[0].code == Code::Unsupported && all[0].message.contains(message), "{all:?}");
        compile("metal:15", &kernel(body), None).unwrap();
    }
    let own = "%slot = alloca [8 x i64]
               %at = getelementptr i64, ptr %slot, i64 %i
               %old = atomicrmw volatile add ptr %at, i64 1 seq_cst
               %low = trunc i64 %old to i8
               atomicrmw add ptr %p, i8 %low monotonic";
    compile("metal:14", &kernel(own), None).unwrap();
}

#[test]
fn shared_memory_ends_at_32_kib() {
    let with = |size: u32| {
        let body = format!(
            "%tile = call ptr @warpway_shared(i64 {size}, i64 4)\nstore volatile i8 1, ptr %tile"
        );
        compile("metal", &kernel(&body), None)
    };
    with(32 << 10).unwrap();
    let Err(Error::Refused(all)) = with((32 << 10) + 1) else { panic!("it was not refused") };
    assert_eq!(all.iter().map(|it| it.code).collect::<Vec<_>>(), [Code::SharedMemory]);
}

#[test]
fn slots_are_words_and_threadgroup_memory_is_undefined() {
    let text = legal(
        "%slot = alloca [13 x i8], align 8
         %tile = call ptr @warpway_shared(i64 3, i64 1)
         %at = getelementptr i8, ptr %slot, i64 %i
         %x = load volatile i8, ptr %at
         store volatile i8 %x, ptr %tile",
    );
    assert!(text.contains("alloca [2 x i64], align 8"), "{text}");
    assert!(text.contains("internal addrspace(3) global [1 x i32] undef, align 16"), "{text}");
}

#[test]
fn only_computing_with_doubles_is_warned_of_and_only_once() {
    let warnings = |body: &str| compile("metal", &kernel(body), None).unwrap().warnings;
    let moved = "%x = load volatile double, ptr %p\n%y = fneg double %x\nstore double %y, ptr %q";
    assert_eq!(warnings(moved), [""; 0]);
    let computed = warnings(&format!(
        "{moved}\n%z = fdiv double %x, 3.0\n%w = fadd double %z, %y\nstore double %w, ptr %p"
    ));
    assert!(matches!(&computed[..], [only] if only.contains("`f64`")), "{computed:?}");
}
