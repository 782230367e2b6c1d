//! The parts of the C library that need no operating system, with the results of glibc in its "C" locale.
//!
//! The routine for `NAME` is `__warpway_c_NAME`. A function whose result hosts pass in different ways has `out_` before its name. It takes a place for the result, and
//! then its arguments as scalars.

/// Defines routines that are as unsafe as the C functions for which they stand in, and have the same contracts.
macro_rules! routines {
    ($($(#[$doc:meta])* fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(export_name = concat!("__warpway_c_", stringify!($name)))]
        #[allow(non_snake_case, unused_unsafe)]
        pub(in crate::runtime) unsafe extern "C" fn $name $parameters $(-> $result)? {
            // SAFETY: the caller keeps the contract of the function that has this name.
            unsafe { $body }
        }
    )*};
}
pub(super) use routines;

mod checked;
mod complex;
mod ctype;
mod long_double;
mod numbers;
mod sort;
pub(super) mod strings;

/// Ends the item with a message.
#[inline(always)]
pub(super) fn fault(message: &'static core::ffi::CStr) -> ! {
    // SAFETY: the message is a constant.
    unsafe { crate::builtins::warpway_fault(message.as_ptr(), 0, 0, 0, 0) }
}
