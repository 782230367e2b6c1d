//! The worker's own side.

use std::fs::File;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{OnceLock, mpsc};

use warpway_system::tools::{duplicate, end_at_once, redirect_output};

use super::protocol::{self, Reply, Request};
use crate::{Compiler, Error, Toolchain};

/// LLVM recurses as deeply as its input nests.
const STACK: usize = 256 << 20;

static PARENT: OnceLock<File> = OnceLock::new();

/// Answers a [`Worker`](crate::Worker) on standard input and output. Call it first thing in `main`,
/// and return its result. The process is killed when the parent hangs up, whatever it is doing.
pub fn serve() -> ExitCode {
    serve_with(|_| {})
}

/// As [`serve`], with a compiler that `extend` has added targets, passes or observers to. What they
/// print is shown only if the worker crashes.
pub fn serve_with(extend: impl FnOnce(&mut Compiler) + Send + 'static) -> ExitCode {
    let listen = || -> io::Result<()> {
        let replies = duplicate(io::stdout())?;
        PARENT.get_or_init(|| replies);
        redirect_output(&duplicate(io::stderr())?)?;
        std::panic::set_hook(Box::new(|panic| die(&panic.to_string())));
        let mut input = io::stdin().lock();
        let (toolchain, (sender, requests)) = (protocol::receive(&mut input)?, mpsc::channel());
        let thread = std::thread::Builder::new().stack_size(STACK);
        thread.spawn(move || work(toolchain, extend, requests))?;
        while let Ok(request) = protocol::receive(&mut input) {
            let _ = sender.send(request);
        }
        leave()
    };
    if let Err(error) = listen() {
        eprintln!("the compiler's worker cannot start: {error}");
    }
    ExitCode::FAILURE
}

fn work(
    toolchain: Toolchain,
    extend: impl FnOnce(&mut Compiler),
    requests: mpsc::Receiver<Request>,
) {
    let mut compiler = Compiler::new(toolchain);
    if let Ok(compiler) = &mut compiler {
        compiler.llvm().on_fatal_error(die);
        compiler.hooks.on_accepted = || send(&Reply::Accepted);
        compiler.resources.on_progress = |progress| send(&Reply::Progress(progress));
        extend(compiler);
    }
    for request in requests {
        let reply = compiler.as_ref().map_err(Error::clone).and_then(|compiler| match request {
            Request::Gather(program) => compiler.gather(&program).map(Reply::Gathered),
            Request::Compile(job) => compiler.compile(&job).map(Reply::Compiled),
            Request::Translate(translation) => compiler.translate(&translation).map(Reply::File),
            Request::Locate { target, variant, module } => {
                compiler.locate(&target, &variant, &module).map(Reply::File)
            }
        });
        send(&reply.unwrap_or_else(Reply::Failed));
    }
}

fn send(reply: &Reply) {
    let failed = |error| protocol::encode(&Reply::Dying(format!("cannot answer: {error}")));
    if let (Some(mut parent), Ok(message)) = (PARENT.get(), protocol::encode(reply).or_else(failed))
    {
        let _ = parent.write_all(&message);
    }
}

fn die(reason: &str) -> ! {
    send(&Reply::Dying(reason.into()));
    leave()
}

/// `exit` would run LLVM's destructors under the feet of a thread that is still in LLVM.
fn leave() -> ! {
    end_at_once()
}
