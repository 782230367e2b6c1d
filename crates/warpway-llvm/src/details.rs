//! The finer properties of instructions, symbols and types.

crate::sys::more! {
    LLVMIsMultithreaded() -> i32;
}
