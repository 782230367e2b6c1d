//! Reading metadata.

crate::sys::more! {
    LLVMIsMultithreaded() -> i32;
}
