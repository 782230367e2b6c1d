//! The compiler in a process of its own. LLVM's reader crashes on some corrupt input and its back
//! ends abort by design; here that is an error like any other.
//!
//! Requests and replies are length-prefixed, on the worker's standard input and output.

use std::io::{self, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Compiled, Compiler, Error, Job, Program, Result, RustKernel, Toolchain};

/// LLVM recurses as deeply as its input nests.
const STACK: usize = 256 << 20;

#[derive(Serialize, Deserialize)]
enum Request {
    Gather(Program),
    Compile(Job),
    Translate(crate::Translation),
    Locate { target: String, variant: String, module: String },
}

#[derive(Serialize, Deserialize)]
enum Reply {
    /// The inputs are valid, so a crash from now on is our fault.
    Accepted,
    Gathered(Vec<RustKernel>),
    Compiled(Compiled),
    Located(Vec<u8>),
    Failed(Error),
    /// The same, but the worker is about to exit.
    Died(Error),
}

fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    to.write_all(&[&(bytes.len() as u64).to_le_bytes(), &bytes[..]].concat())?;
    to.flush()
}

fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    from.read_exact(&mut length)?;
    from.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// A compiler in another process, which is started when needed and again after a crash.
pub struct Worker {
    command: Command,
    toolchain: Toolchain,
    process: Option<Process>,
}

struct Process {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    /// What the worker has written to standard error.
    log: std::fs::File,
}

impl Worker {
    /// `command` must start a program that calls [`serve`].
    pub fn new(command: Command, toolchain: Toolchain) -> Worker {
        Worker { command, toolchain, process: None }
    }

    /// As [`Compiler::gather`].
    pub fn gather(&mut self, program: &Program) -> Result<Vec<RustKernel>> {
        match self.ask(&Request::Gather(program.clone()))? {
            Reply::Gathered(kernels) => Ok(kernels),
            _ => Err(Error::Internal("the worker answered another question".into())),
        }
    }

    /// As [`Compiler::compile`].
    pub fn compile(&mut self, job: &Job) -> Result<Compiled> {
        match self.ask(&Request::Compile(job.clone()))? {
            Reply::Compiled(compiled) => Ok(compiled),
            _ => Err(Error::Internal("the worker answered another question".into())),
        }
    }

    /// As [`Compiler::locate`].
    pub fn locate(&mut self, target: &str, variant: &str, module: String) -> Result<Vec<u8>> {
        let (target, variant) = (target.into(), variant.into());
        match self.ask(&Request::Locate { target, variant, module })? {
            Reply::Located(assembly) => Ok(assembly),
            _ => Err(Error::Internal("the worker answered another question".into())),
        }
    }

    /// As [`Compiler::translate`].
    pub fn translate(&mut self, translation: &crate::Translation) -> Result<Vec<u8>> {
        match self.ask(&Request::Translate(translation.clone()))? {
            Reply::Located(bytes) => Ok(bytes),
            _ => Err(Error::Internal("the worker answered another question".into())),
        }
    }

    fn start(&mut self) -> io::Result<Process> {
        let log = tempfile::tempfile()?;
        let mut child = self
            .command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log.try_clone()?)
            .spawn()?;
        let (mut requests, replies) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        send(&mut requests, &self.toolchain)?;
        Ok(Process { child, requests, replies: BufReader::new(replies), log })
    }

    fn ask(&mut self, request: &Request) -> Result<Reply> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.start().map_err(|error| {
                Error::Environment(format!("cannot start the compiler's worker: {error}"))
            })?,
        };
        let mut accepted = false;
        if let Err(error) = send(&mut process.requests, request)
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            self.process = Some(process);
            return Err(Error::Usage(format!(
                "cannot pass on the job (are its paths UTF-8?): {error}"
            )));
        }
        loop {
            match receive(&mut process.replies) {
                Ok(Reply::Accepted) => accepted = true,
                Ok(Reply::Died(error)) => {
                    process.finish();
                    return Err(error);
                }
                Ok(reply) => {
                    self.process = Some(process);
                    return if let Reply::Failed(error) = reply { Err(error) } else { Ok(reply) };
                }
                Err(_) => return Err(crashed(accepted, &process.finish())),
            }
        }
    }
}

impl Process {
    /// Waits for the end, and says how it came.
    fn finish(self) -> String {
        let Process { mut child, requests, replies, mut log } = self;
        drop((requests, replies));
        let status =
            child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let mut text = Vec::new();
        let _ = io::Seek::rewind(&mut log).and_then(|()| log.take(4096).read_to_end(&mut text));
        format!("{status}\n{}", String::from_utf8_lossy(&text)).trim_end().to_owned()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.process.take().map(Process::finish);
    }
}

fn crashed(accepted: bool, how: &str) -> Error {
    match accepted {
        true => Error::Internal(format!("the compiler crashed: {how}")),
        false => Error::Input(format!(
            "an input is corrupt or invalid, and LLVM failed while reading it: {how}"
        )),
    }
}

/// Runs a job. A refusal lists the problems of the kernel's captures too, and is dumped.
fn compile(compiler: &Compiler, job: &Job) -> Result<Compiled> {
    let mut found = match compiler.compile(job) {
        Err(Error::Refused(found)) => found,
        other => return other,
    };
    let known = job.source.problems();
    found.retain(|it| known.iter().all(|other| other.message != it.message));
    if let Some((prefix, evidence)) =
        job.dump.as_ref().zip(found.iter().find_map(|it| it.evidence.as_ref()))
    {
        let path = prefix.with_added_extension("refused.ll");
        std::fs::write(&path, &evidence.module).map_err(|it| Error::io("write", &path, it))?;
    }
    Err(Error::Refused([known, &found].concat()))
}

static ACCEPTED: AtomicBool = AtomicBool::new(false);

fn die(reason: &str) -> ! {
    let _ =
        send(&mut io::stdout(), &Reply::Died(crashed(ACCEPTED.load(Ordering::Relaxed), reason)));
    std::process::exit(70)
}

/// Answers a [`Worker`] on standard input and output, until it hangs up.
pub fn serve() -> ExitCode {
    std::panic::set_hook(Box::new(|panic| die(&panic.to_string())));
    let served = std::thread::Builder::new().stack_size(STACK).spawn(|| -> io::Result<()> {
        let mut requests = io::stdin().lock();
        let mut compiler = Compiler::new(receive(&mut requests)?);
        if let Ok(compiler) = &mut compiler {
            compiler.llvm().on_fatal_error(die);
            compiler.on_accepted = || {
                ACCEPTED.store(true, Ordering::Relaxed);
                let _ = send(&mut io::stdout(), &Reply::Accepted);
            };
        }
        while let Ok(request) = receive(&mut requests) {
            ACCEPTED.store(false, Ordering::Relaxed);
            let reply =
                compiler.as_ref().map_err(Error::clone).and_then(|compiler| match request {
                    Request::Gather(program) => compiler.gather(&program).map(Reply::Gathered),
                    Request::Compile(job) => compile(compiler, &job).map(Reply::Compiled),
                    Request::Translate(it) => compiler.translate(&it).map(Reply::Located),
                    Request::Locate { target, variant, module } => {
                        compiler.locate(&target, &variant, &module).map(Reply::Located)
                    }
                });
            send(&mut io::stdout(), &reply.unwrap_or_else(Reply::Failed))?;
        }
        Ok(())
    });
    match served.map(|thread| thread.join()) {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
