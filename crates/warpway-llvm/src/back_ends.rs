//! Sets up each of LLVM's back ends when it is first needed, which keeps loading quick.

use std::sync::Mutex;

use crate::sys::LIBRARY;

/// Each with what its triples start with.
const BACK_ENDS: [(&str, &[&str]); 12] = [
    ("X86", &["x86", "i386", "i586", "i686", "amd64"]),
    ("NVPTX", &["nvptx"]),
    ("AMDGPU", &["amdgcn", "r600"]),
    ("AArch64", &["aarch64", "arm64"]),
    ("ARM", &["arm", "thumb"]),
    ("BPF", &["bpf"]),
    ("LoongArch", &["loongarch"]),
    ("PowerPC", &["powerpc", "ppc"]),
    ("RISCV", &["riscv"]),
    ("SPIRV", &["spirv"]),
    ("SystemZ", &["s390x"]),
    ("WebAssembly", &["wasm"]),
];

/// Lists every back end, while no other thread can be reading the list.
pub(crate) fn register() {
    BACK_ENDS.iter().for_each(|(name, _)| call(name, "TargetInfo"));
}

/// Readies the back end of `triple`. One that the library lacks is reported on use.
pub(crate) fn initialize(triple: &str) {
    static DONE: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let mut done = DONE.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let found = BACK_ENDS.iter().find(|(_, starts)| starts.iter().any(|it| triple.starts_with(it)));
    if let Some((name, _)) = found.filter(|(name, _)| !done.contains(name)) {
        ["Target", "TargetMC", "AsmPrinter", "AsmParser"].iter().for_each(|part| call(name, part));
        done.push(name);
    }
}

fn call(back_end: &str, part: &str) {
    let library = LIBRARY.get().expect("LLVM is loaded");
    let name = format!("LLVMInitialize{back_end}{part}");
    // SAFETY: these take and return nothing.
    if let Ok(initialize) = unsafe { library.get::<extern "C" fn()>(name.as_bytes()) } {
        initialize();
    }
}
