//! Has NVIDIA's libNVVM verify and compile the bitcode on standard input, and prints the PTX.

use std::ffi::{c_char, c_int, c_void};
use std::io::{Read, stdin};
use std::process::ExitCode;
use std::ptr::null_mut;

type Program = *mut c_void;

#[link(name = "nvvm")]
unsafe extern "C" {
    fn nvvmCreateProgram(program: *mut Program) -> c_int;
    fn nvvmAddModuleToProgram(
        _: Program,
        start: *const u8,
        size: usize,
        name: *const c_char,
    ) -> c_int;
    fn nvvmVerifyProgram(_: Program, count: c_int, options: *const *const c_char) -> c_int;
    fn nvvmCompileProgram(_: Program, count: c_int, options: *const *const c_char) -> c_int;
    fn nvvmGetCompiledResultSize(_: Program, size: *mut usize) -> c_int;
    fn nvvmGetCompiledResult(_: Program, text: *mut u8) -> c_int;
    fn nvvmGetProgramLogSize(_: Program, size: *mut usize) -> c_int;
    fn nvvmGetProgramLog(_: Program, text: *mut u8) -> c_int;
}

fn main() -> ExitCode {
    let mut bitcode = Vec::new();
    stdin().read_to_end(&mut bitcode).expect("the input can be read");
    let (mut program, mut size, options) = (null_mut(), 0, [c"-arch=compute_75".as_ptr()]);
    // SAFETY: the signatures are the header's, and each buffer has the size that is passed with it
    // or that the library has asked for.
    let (is_compiled, text) = unsafe {
        assert_eq!(nvvmCreateProgram(&mut program), 0);
        let is_compiled =
            nvvmAddModuleToProgram(program, bitcode.as_ptr(), bitcode.len(), c"module".as_ptr())
                == 0
                && nvvmVerifyProgram(program, 1, options.as_ptr()) == 0
                && nvvmCompileProgram(program, 1, options.as_ptr()) == 0;
        let measure = if is_compiled { nvvmGetCompiledResultSize } else { nvvmGetProgramLogSize };
        let copy = if is_compiled { nvvmGetCompiledResult } else { nvvmGetProgramLog };
        assert_eq!(measure(program, &mut size), 0);
        let mut text = vec![0; size];
        assert_eq!(copy(program, text.as_mut_ptr()), 0);
        (is_compiled, text)
    };
    print!("{}", String::from_utf8_lossy(&text).trim_end_matches('\0'));
    if is_compiled { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
