//! What safe code must not be able to say. Each file in `misuse` fails to compile, with its message.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
