//! Questions about a module that several passes ask. Nothing here changes it.

pub(crate) mod addresses;
pub(crate) mod constants;
pub(crate) mod cost;
pub(crate) mod effects;
pub(crate) mod flow;
pub(crate) mod graph;
pub(crate) mod ranges;
pub(crate) mod spaces;
pub(crate) mod stack;
pub(crate) mod uniformity;
