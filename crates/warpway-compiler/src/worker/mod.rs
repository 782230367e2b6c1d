//! The compiler in a process of its own. LLVM's reader crashes on some corrupt input, its back ends
//! abort by design, and its passes have no bound on time or memory; here each is an error.

mod process;
mod protocol;
mod reproducer;
mod serve;

use std::process::Command;
use std::time::Duration;

use process::Process;
use protocol::{Reply, Request};
pub use serve::{serve, serve_with};

use crate::{Cache, Compiled, Error, Job, Program, Result, RustKernel, Toolchain, Translation};

/// What one request to a [`Worker`] may take.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// By the clock, and without building the device runtime. The default is ten minutes.
    pub time: Duration,
    /// Resident bytes of the whole process. The default is 8 GiB.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { time: Duration::from_secs(600), memory: 8 << 30 }
    }
}

/// A compiler in another process, which is started when needed, is used for request after request,
/// and ends when this is dropped or this process ends.
pub struct Worker {
    command: Command,
    toolchain: Toolchain,
    process: Option<Process>,
    /// The limits of the next request.
    pub limits: Limits,
    /// The folder that keeps the last few requests that stopped the worker. At first it is
    /// `reproducers` in the user's cache.
    pub reproducers: Option<std::path::PathBuf>,
}

impl Worker {
    /// `command` must start a program that calls [`serve`] or [`serve_with`].
    pub fn new(command: Command, toolchain: Toolchain) -> Worker {
        let reproducers = Cache::find().map(|cache| cache.folder().join("reproducers"));
        Worker { command, toolchain, process: None, limits: Limits::default(), reproducers }
    }

    /// As [`Compiler::gather`](crate::Compiler::gather).
    #[doc(hidden)]
    pub fn gather(&mut self, program: &Program) -> Result<Vec<RustKernel>> {
        match self.ask(&Request::Gather(program.clone()))? {
            Reply::Gathered(kernels) => Ok(kernels),
            _ => Err(mismatch()),
        }
    }

    /// As [`Compiler::compile`](crate::Compiler::compile).
    pub fn compile(&mut self, job: &Job) -> Result<Compiled> {
        match self.ask(&Request::Compile(job.clone()))? {
            Reply::Compiled(compiled) => Ok(compiled),
            _ => Err(mismatch()),
        }
    }

    /// As [`Compiler::locate`](crate::Compiler::locate).
    #[doc(hidden)]
    pub fn locate(&mut self, target: &str, variant: &str, module: String) -> Result<Vec<u8>> {
        let (target, variant) = (target.into(), variant.into());
        self.ask_for_file(&Request::Locate { target, variant, module })
    }

    /// As [`Compiler::translate`](crate::Compiler::translate).
    pub fn translate(&mut self, translation: &Translation) -> Result<Vec<u8>> {
        self.ask_for_file(&Request::Translate(translation.clone()))
    }

    /// The id of the worker's process, if one is running.
    pub fn id(&self) -> Option<u32> {
        self.process.as_ref().map(Process::id)
    }

    fn ask_for_file(&mut self, request: &Request) -> Result<Vec<u8>> {
        match self.ask(request)? {
            Reply::File(bytes) => Ok(bytes),
            _ => Err(mismatch()),
        }
    }

    fn ask(&mut self, request: &Request) -> Result<Reply> {
        let message = protocol::encode(request).map_err(|error| {
            Error::Usage(format!("cannot pass on the job (are its paths UTF-8?): {error}"))
        })?;
        let mut process = match self.process.take().and_then(Process::if_alive) {
            Some(process) => process,
            None => Process::start(&mut self.command, &self.toolchain).map_err(|error| {
                Error::Environment(format!("cannot start the compiler's worker: {error}"))
            })?,
        };
        match process.exchange(message, self.limits) {
            Ok(reply) => {
                self.process = Some(process);
                if let Reply::Failed(error) = reply { Err(error) } else { Ok(reply) }
            }
            Err(mut stopped) => {
                stopped.reproducer =
                    self.reproducers.as_ref().and_then(|all| reproducer::write(request, all).ok());
                Err(Error::Stopped(stopped))
            }
        }
    }
}

fn mismatch() -> Error {
    Error::Internal("the worker answered another question".into())
}
