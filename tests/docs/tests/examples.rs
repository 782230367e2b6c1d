//! One test for each example, named by its file and line. `build.rs` writes them.

include!(concat!(env!("OUT_DIR"), "/examples.rs"));
