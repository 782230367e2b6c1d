//! Launches in a process of their own, since wrong code may crash or never end.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use warpway::raw::{Argument, Image, Parameter, Program};
use warpway::{Device, Error, Grid};

use crate::launch::{Fault, Launch, Outcome};

/// The argument that makes this program a runner.
pub const ROLE: &str = "--runner";
/// A device keeps all that was loaded on it, so a process takes only this many programs.
const LIFETIME: u32 = 150;

#[derive(Serialize, Deserialize)]
struct Request {
    device: String,
    #[serde(with = "serde_bytes")]
    image: Vec<u8>,
    launches: Vec<Launch>,
}

type Reply = Result<Vec<Outcome>, String>;

pub struct Runner {
    /// What starts this program.
    words: Vec<PathBuf>,
    process: Option<Process>,
}

struct Process {
    child: Child,
    replies: Receiver<Reply>,
    requests: u32,
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Runner {
    /// With no words, it runs on this machine.
    pub fn new(words: Vec<PathBuf>) -> io::Result<Runner> {
        let words = if words.is_empty() { vec![std::env::current_exe()?] } else { words };
        Ok(Runner { words, process: None })
    }

    pub fn run(&mut self, device: &str, image: &[u8], launches: &[Launch]) -> io::Result<Reply> {
        let mut process = match self.process.take().filter(|it| it.requests < LIFETIME) {
            Some(process) => process,
            None => start(&self.words)?,
        };
        process.requests += 1;
        let request =
            Request { device: device.into(), image: image.into(), launches: launches.into() };
        send(process.child.stdin.as_mut().expect("it is a pipe"), &request)?;
        // Other devices compile when they load.
        let patience = Duration::from_secs(if device.starts_with("cpu") { 10 } else { 120 });
        Ok(match process.replies.recv_timeout(patience) {
            Ok(reply) => reply.inspect(|_| self.process = Some(process)),
            Err(RecvTimeoutError::Timeout) => Err(format!("it has not ended after {patience:?}")),
            Err(_) => Err(format!("the process has ended with {}", process.child.wait()?)),
        })
    }
}

fn start(words: &[PathBuf]) -> io::Result<Process> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    // Nothing here is ever loaded twice.
    command.arg(ROLE).env("WARPWAY_CACHE", "off").env("POCL_KERNEL_CACHE", "0");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut output = BufReader::new(child.stdout.take().expect("it is a pipe"));
    let (sender, replies) = mpsc::channel();
    std::thread::spawn(
        move || while receive(&mut output).is_ok_and(|it| sender.send(it).is_ok()) {},
    );
    Ok(Process { child, replies, requests: 0 })
}

fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    to.write_all(&[&bytes.len().to_le_bytes(), &bytes[..]].concat())?;
    to.flush()
}

fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = 0usize.to_le_bytes();
    from.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_le_bytes(length)];
    from.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// The runner's own side.
pub fn serve() -> io::Result<()> {
    let mut devices = HashMap::new();
    while let Ok(request) = receive::<Request>(&mut io::stdin().lock()) {
        let reply: Reply = answer(&request, &mut devices).map_err(|error| error.to_string());
        send(&mut io::stdout().lock(), &reply)?;
    }
    Ok(())
}

fn answer(
    request: &Request,
    devices: &mut HashMap<String, Device>,
) -> Result<Vec<Outcome>, Box<dyn std::error::Error>> {
    if !devices.contains_key(&request.device) {
        devices.insert(request.device.clone(), Device::open_named(&request.device)?);
    }
    let device = &devices[&request.device];
    let image = Image::from_bytes(&request.image)?;
    let is_indirect =
        cfg!(target_arch = "aarch64") && image.parameters.last() == Some(&Parameter::Pointer);
    // SAFETY: the compiler has just made the image.
    let program = unsafe { Program::load(device, image) }?;
    Ok(request
        .launches
        .iter()
        .map(|it| launch(device, &program, it, is_indirect))
        .collect::<Result<_, _>>()?)
}

fn launch(
    device: &Device,
    program: &Program,
    launch: &Launch,
    is_indirect: bool,
) -> Result<Outcome, Error> {
    let [input, output, counters] = launch.buffers().map(|words| device.upload(&words));
    let (input, output, counters, values) = (input?, output?, counters?, [0, launch.b, 0]);
    // AArch64's convention makes a pointer of so large a struct.
    let stored = is_indirect.then(|| device.upload(&values)).transpose()?;
    let arguments = [
        Argument::buffer(&input),
        Argument::int(launch.length, 64),
        Argument::buffer(&output),
        Argument::buffer(&counters),
        Argument::int(launch.a, 64),
        stored.as_ref().map_or(Argument::bytes_of(&values), Argument::buffer),
    ];
    let [groups, group] = [launch.groups, launch.group].map(|it| it.map(|size| size as usize));
    // SAFETY: the interpreter has seen this launch stay within its buffers, without a race.
    let launched = unsafe { program.launch(Grid::groups(groups, group), &arguments) };
    let fault = match launched.and_then(|()| device.synchronize()) {
        Ok(()) => None,
        Err(Error::Fault(fault)) => {
            Some(Fault { item: [0, 1].map(|at| fault.item[at] as u64), message: fault.message })
        }
        Err(error) => return Err(error),
    };
    Ok(Outcome { buffers: [output.to_vec()?, counters.to_vec()?], fault })
}
