//! What other languages' IR needs.

crate::sys::more! {
    LLVMIsMultithreaded() -> i32;
}
