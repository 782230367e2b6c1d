//! Placeholder.

pub(crate) fn sweep() {}
