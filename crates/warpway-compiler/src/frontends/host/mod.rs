//! The processors that inputs are compiled for.

mod aarch64;
mod adopt;
mod strip_host_attributes;
pub(crate) mod x86_64;

pub(super) use adopt::{adopt, check};

crate::passes::table! {
    strip_host_attributes,
}
