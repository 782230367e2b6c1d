//! Any bytes must give text, or an error at a word of the input.
#![no_main]

use warpway_spirv::ReadOptions;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The reader ignores the header's third word, so that can choose the options.
    let choice = bytes.get(8).copied().unwrap_or(0) as usize;
    let mut options = ReadOptions::default();
    options.environment = ["CL1.2", "CL2.0", "SPV-IR"][choice % 3].parse().unwrap();
    if choice >= 224 {
        options.constants = "1:i32:7".parse().unwrap();
    }
    if let Err(error) = warpway_spirv::read(bytes, &options) {
        assert!(error.offset <= bytes.len() / 4, "{error}");
        assert!(error.opcode.is_some() || error.offset <= 5, "{error}");
        assert!(error.to_string().contains("opcode"));
    }
});
