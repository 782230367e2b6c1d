//! Finds and loads the LLVM library.

use std::ffi::c_char;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use crate::sys::{API, Api, borrowed, llvm};
use crate::{Error, versions};

static LOADED: OnceLock<Llvm> = OnceLock::new();
static FATAL: OnceLock<fn(&str) -> !> = OnceLock::new();

/// The LLVM library of this process. There is one, and it is never unloaded.
#[derive(Debug)]
pub struct Llvm {
    path: PathBuf,
    version: [u32; 3],
}

impl Llvm {
    /// The library that `WARPWAY_LLVM` names, else the one that the `rustc` in `sysroot` loads.
    pub fn locate(sysroot: impl FnOnce() -> Result<PathBuf, String>) -> Result<PathBuf, Error> {
        if let Some(path) = std::env::var_os("WARPWAY_LLVM").filter(|path| !path.is_empty()) {
            return Ok(path.into());
        }
        let rustc = sysroot().map_err(Error::Library)?.join("bin/rustc");
        let libraries = warpway_system::tools::libraries_of(&rustc)
            .map_err(|error| Error::Library(format!("cannot run {}: {error}", rustc.display())))?;
        let is_llvm = |path: &&PathBuf| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libLLVM"))
        };
        let found = libraries.iter().filter(is_llvm).find_map(|path| path.canonicalize().ok());
        found.ok_or_else(|| Error::Library(format!("{} loads no shared LLVM", rustc.display())))
    }

    /// Loads the library at `path`, unless one is loaded already.
    pub fn load(path: &Path) -> Result<&'static Llvm, Error> {
        static LOADING: Mutex<()> = Mutex::new(());
        let _alone = LOADING.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(loaded) = LOADED.get() {
            return Ok(loaded);
        }
        let refuse = |why: String| Error::Library(format!("cannot use {}: {why}", path.display()));
        // SAFETY: LLVM's initialisers only set up its own state. Its symbols stay local.
        let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
            refuse(std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string))
        })?;
        let library: &'static _ = Box::leak(Box::new(library));
        // Another version may also lack functions, which says less than its number does.
        let [major, minor, patch] = version_of(library)
            .ok_or_else(|| refuse("it is older than LLVM 16, or is no LLVM".into()))?;
        if major < versions::OLDEST {
            return Err(refuse(format!("it is LLVM {major}")));
        }
        let api = Api::resolve(library).map_err(|name| refuse(format!("it lacks {name}")))?;
        API.get_or_init(|| api);
        crate::sys::LIBRARY.get_or_init(|| library);
        versions::learn(library).map_err(refuse)?;
        crate::back_ends::register();
        let options = versions::options(major);
        llvm!(LLVMParseCommandLineOptions(options.len() as i32, options.as_ptr(), c"".as_ptr()));
        Ok(LOADED.get_or_init(|| Llvm { path: path.to_owned(), version: [major, minor, patch] }))
    }

    /// Where the library was loaded from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Major, minor and patch version.
    pub fn version(&self) -> [u32; 3] {
        self.version
    }

    /// Has `handler` end the process when LLVM meets an error that it cannot return from.
    /// Only the first call has an effect.
    #[doc(hidden)]
    pub fn on_fatal_error(&self, handler: fn(&str) -> !) {
        extern "C" fn forward(reason: *const c_char) {
            if let Some(handler) = FATAL.get() {
                handler(borrowed(reason).trim_end());
            }
        }
        if FATAL.set(handler).is_ok() {
            llvm!(LLVMInstallFatalErrorHandler(forward));
        }
    }
}

fn version_of(library: &libloading::Library) -> Option<[u32; 3]> {
    type GetVersion = unsafe extern "C" fn(*mut u32, *mut u32, *mut u32);
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: the type is the header's, and the three pointers are to live integers.
    unsafe {
        library.get::<GetVersion>(&b"LLVMGetVersion"[..]).ok()?(&mut major, &mut minor, &mut patch)
    };
    Some([major, minor, patch])
}
