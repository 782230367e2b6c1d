//! Compiles the CUDA C with NVRTC, which needs no driver.

use std::ffi::{CString, c_char, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::Instant;

use libloading::Library;

use super::SOURCE;
use crate::Result;

/// Writes the PTX of all kernels to `output`, and prints the median seconds that each takes alone.
pub fn run(folder: &Path, architecture: &str, output: &Path) -> Result {
    // SAFETY: these are NVIDIA's libraries. NVRTC finds its builtins only if they are loaded.
    let [_builtins, nvrtc] = ["libnvrtc-builtins.so.13.2", "libnvrtc.so.13"]
        .map(|name| unsafe { Library::new(folder.join(name)) });
    let nvrtc = nvrtc?;
    std::fs::write(output, compile(&nvrtc, SOURCE, architecture)?)?;
    let name_of = |part: &'static str| {
        let head = part
            .strip_prefix("KERNEL ")
            .or_else(|| Some(part.strip_prefix("GROUP_KERNEL")?.split_once(") ")?.1))?;
        head.split('(').next()
    };
    let mut seconds = serde_json::Map::new();
    for name in SOURCE.split("\n\n").filter_map(name_of) {
        let alone: Vec<_> =
            SOURCE.split("\n\n").filter(|part| name_of(part).is_none_or(|it| it == name)).collect();
        // NVRTC keeps results too, so no two sources are the same.
        let time = |round: u32| {
            let (source, start) = (
                format!("// {round} {}\n{}", std::process::id(), alone.join("\n\n")),
                Instant::now(),
            );
            compile(&nvrtc, &source, architecture).map(|_| start.elapsed())
        };
        let mut times = (0..5).map(time).collect::<Result<Vec<_>>>()?;
        times.sort();
        seconds.insert(name.into(), times[2].as_secs_f64().into());
    }
    println!("{}", serde_json::Value::from(seconds));
    Ok(())
}

fn compile(nvrtc: &Library, source: &str, architecture: &str) -> Result<Vec<u8>> {
    type Handle = *mut c_void;
    type Text = *const c_char;
    macro_rules! call {
        ($name:literal($($argument:expr => $ty:ty),*)) => {
            // SAFETY: the types are the header's, the program is alive, and the buffer has the size asked for.
            match unsafe { nvrtc.get::<unsafe extern "C" fn($($ty),*) -> i32>($name)?($($argument),*) } {
                0 => {}
                status => return Err(format!("{} failed with {status}", $name).into()),
            }
        };
    }
    let (source, target) =
        (CString::new(source)?, CString::new(format!("--gpu-architecture={architecture}"))?);
    let (options, mut program, mut size) =
        ([target.as_ptr(), c"--fmad=false".as_ptr()], null_mut(), 0);
    call!("nvrtcCreateProgram"(&mut program => *mut Handle, source.as_ptr() => Text, null() => Text, 0 => i32, null() => Text, null() => Text));
    call!("nvrtcCompileProgram"(program => Handle, 2 => i32, options.as_ptr() => *const Text));
    call!("nvrtcGetPTXSize"(program => Handle, &mut size => *mut usize));
    let mut text = vec![0u8; size];
    call!("nvrtcGetPTX"(program => Handle, text.as_mut_ptr() => *mut u8));
    call!("nvrtcDestroyProgram"(&mut program => *mut Handle));
    text.pop();
    Ok(text)
}
