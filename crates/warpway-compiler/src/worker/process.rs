//! A running worker, watched by its parent.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use warpway_system::tools::{resident_bytes, scratch_file};

use super::Limits;
use super::protocol::{self, Reply};
use crate::job::Progress;
use crate::{Cause, Stopped};
use crate::{Result, Stage, Toolchain};

/// How often the limits are checked. A process touches a few tens of MiB in this time.
const WATCH: Duration = Duration::from_millis(10);
/// How much of the end of its standard error goes into a message.
const LOG: u64 = 4096;

pub(super) struct Process {
    child: Child,
    /// Threads stand at the pipes, so that a worker that neither reads nor writes blocks only them.
    requests: Sender<Vec<u8>>,
    replies: Receiver<Reply>,
    log: File,
}

impl Process {
    pub(super) fn start(command: &mut Command, toolchain: &Toolchain) -> io::Result<Process> {
        let log = scratch_file()?;
        let first = protocol::encode(toolchain)?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone()?);
        let mut child = command.spawn()?;
        let (mut input, output) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((requests, pending), (received, replies)) = (mpsc::channel(), mpsc::channel());
        let process = Process { child, requests, replies, log };
        std::thread::Builder::new().spawn(move || {
            [first].into_iter().chain(pending).try_for_each(|message| input.write_all(&message))
        })?;
        std::thread::Builder::new().spawn(move || {
            let mut output = BufReader::new(output);
            std::iter::from_fn(|| protocol::receive(&mut output).ok())
                .try_for_each(|reply| received.send(reply).ok())
        })?;
        Ok(process)
    }

    pub(super) fn id(&self) -> u32 {
        self.child.id()
    }

    /// A worker that was killed while idle is not the next job's doing.
    pub(super) fn if_alive(mut self) -> Option<Process> {
        matches!(self.child.try_wait(), Ok(None)).then_some(self)
    }

    /// Sends a request and waits for its answer. After an error the process is of no more use.
    pub(super) fn exchange(
        &mut self,
        request: Vec<u8>,
        limits: Limits,
    ) -> Result<Reply, Box<Stopped>> {
        let _ = self.requests.send(request);
        let (mut stage, mut target, mut is_accepted) = (Stage::Input, String::new(), false);
        let (mut used, mut last, mut is_waiting) = (Duration::ZERO, Instant::now(), false);
        let cause = loop {
            let reply = self.replies.recv_timeout(WATCH);
            let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed();
            used += if is_waiting { Duration::ZERO } else { elapsed };
            match reply {
                Ok(Reply::Accepted) => is_accepted = true,
                Ok(Reply::Progress(Progress::Towards(next, of))) => (stage, target) = (next, of),
                Ok(Reply::Progress(Progress::Waiting(waits))) => is_waiting = waits,
                Ok(Reply::Dying(reason)) => break Cause::Crash(reason),
                Ok(answer) => return Ok(answer),
                Err(RecvTimeoutError::Disconnected) => break Cause::Crash(self.ending()),
                Err(RecvTimeoutError::Timeout)
                    if resident_bytes(self.id()).unwrap_or(0) > limits.memory =>
                {
                    break Cause::Memory(limits.memory);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if used > limits.time {
                break Cause::Time(limits.time);
            }
        };
        Err(Box::new(Stopped { cause, stage, target, is_accepted, reproducer: None }))
    }

    /// Says how a worker that has stopped answering came to its end.
    fn ending(&mut self) -> String {
        // Killing changes nothing for a process that is already on its way out.
        let status = self.child.kill().and_then(|()| self.child.wait());
        let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
        let length = self.log.metadata().map_or(0, |it| it.len());
        let (mut text, start) = (Vec::new(), SeekFrom::Start(length.saturating_sub(LOG)));
        let _ = self.log.seek(start).and_then(|_| self.log.read_to_end(&mut text));
        format!("{status}\n{}", String::from_utf8_lossy(&text)).trim_end().to_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
