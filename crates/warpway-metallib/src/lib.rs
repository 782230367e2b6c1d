//! Reads and writes Apple's metallib container.
#![forbid(unsafe_code)]
