//! The program that `warpway new` writes.

include!("../../../../crates/warpway-cli/src/commands/new/main.rs.in");
