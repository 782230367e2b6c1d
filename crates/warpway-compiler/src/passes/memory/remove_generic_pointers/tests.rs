//! The shape of the result. That it computes the same is tested on `emulate:metal`.

use warpway_llvm::{Context, Opcode};

use crate::passes::legalize;
use crate::{Compiler, Toolchain};

/// The text of `@k` and what it calls, afterwards.
fn convert(text: &str) -> String {
    let compiler = Compiler::new(Toolchain::find().unwrap()).unwrap();
    let mut module = Context::new(compiler.llvm()).parse("test", text.as_bytes()).unwrap();
    legalize::expand_constants.apply(&mut module).unwrap();
    super::remove_generic_pointers(&mut module).unwrap();
    module.verify().unwrap();
    assert!(module.instructions().iter().all(|it| !it.is(Opcode::AddrSpaceCast)));
    module.to_text()
}

/// How many stores or loads of an `i32` go to each space, by its number.
fn accesses(text: &str) -> [usize; 4] {
    let is_access = |line: &&str| line.contains("load i32") || line.contains("store i32");
    ["ptr %", "addrspace(1)", "addrspace(2)", "addrspace(3)"]
        .map(|space| text.lines().filter(is_access).filter(|it| it.contains(space)).count())
}

const MEMORIES: &str = "
@table = internal constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@tile = internal addrspace(3) global [4 x i32] poison
define internal ptr @next(ptr %p) {
  %q = getelementptr i32, ptr %p, i64 1
  ret ptr %q
}
define internal i32 @get(ptr %p) {
  %q = call ptr @next(ptr %p)
  %x = load i32, ptr %q
  ret i32 %x
}
define void @k(ptr %buffer, i1 %which) {
  %slot = alloca [4 x i32]
  %shared = addrspacecast ptr addrspace(3) @tile to ptr
";

fn with_memories(body: &str) -> String {
    convert(&format!("{MEMORIES}{body}\nret void\n}}"))
}

#[test]
fn arguments_and_results_are_followed_into_a_clone_for_each_space() {
    let text = with_memories(
        "call i32 @get(ptr %slot)
         call i32 @get(ptr %buffer)
         call i32 @get(ptr %buffer)
         call i32 @get(ptr @table)
         call i32 @get(ptr %shared)",
    );
    assert_eq!(accesses(&text), [1, 1, 1, 1], "{text}");
    assert!(
        !text.contains("switch") && !text.contains("toptr") && !text.contains("toint"),
        "{text}"
    );
}

#[test]
fn a_choice_is_dispatched_only_among_its_own_spaces() {
    let text = with_memories("%p = select i1 %which, ptr %slot, ptr @table\nload i32, ptr %p");
    assert_eq!((accesses(&text), text.matches("switch").count()), ([1, 0, 1, 0], 1), "{text}");
}

#[test]
fn a_pointer_from_memory_may_be_in_the_spaces_that_escape() {
    let loaded = "%p = load ptr, ptr %buffer\nload i32, ptr %p";
    for (escape, expected) in [
        ("", [0, 1, 0, 0]),
        ("icmp eq ptr %slot, %shared", [0, 1, 0, 0]),
        ("store ptr %slot, ptr %buffer", [1, 1, 0, 0]),
        ("ptrtoint ptr %shared to i64", [0, 1, 0, 1]),
        ("store ptr @table, ptr %slot", [0, 1, 1, 0]),
    ] {
        let text = with_memories(&format!("{loaded}\n{escape}"));
        assert_eq!(accesses(&text), expected, "{text}");
    }
}

#[test]
fn null_is_told_from_the_first_address_of_a_space() {
    let text = with_memories(
        "%p = select i1 %which, ptr %shared, ptr null
         %is.null = icmp eq ptr %p, null
         call i32 @get(ptr %p)",
    );
    assert!(text.contains("icmp eq i64 %p, 0") && !text.contains("switch"), "{text}");
    assert_eq!(accesses(&text), [0, 0, 0, 1], "{text}");
}

#[test]
fn constants_that_point_to_each_other_are_plain_bytes() {
    let text = convert(
        "@first = internal constant ptr getelementptr (i8, ptr @second, i64 1)
         @second = internal constant i32 sub (i32 ptrtoint (ptr @second to i32), i32 ptrtoint (ptr @first to i32))
         define void @k(ptr %out, i64 %i) {
           %at = getelementptr ptr, ptr @first, i64 %i
           %p = load ptr, ptr %at
           store ptr %p, ptr %out
           ret void
         }",
    );
    assert!(text.contains(r#"c"\09\00\00\00\00\00\00 \08\00\00\00\00\00\00\00""#), "{text}");
}
