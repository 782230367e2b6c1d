//! Showing what kernels have printed, each line whole.

mod printf;

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::mem::offset_of;
use std::sync::{Arc, Mutex, PoisonError};

use warpway_device::abi::{self, Printed};

use crate::Result;
use crate::drivers::{Memory, Queue};

/// The device's buffer of records.
pub(crate) struct Output(Memory);

impl Output {
    pub(crate) fn new(queue: &Arc<Queue>, capacity: usize) -> Result<Output> {
        let capacity = capacity.min(1 << 31) as u32;
        let memory =
            Memory::stale(queue, size_of::<abi::Output>() as u128 + u128::from(capacity), 8)?;
        memory.zero(0, size_of::<abi::Output>())?;
        memory.write_bytes(offset_of!(abi::Output, capacity), &capacity.to_le_bytes())?;
        Ok(Output(memory))
    }

    pub(crate) fn address(&self) -> u64 {
        self.0.address()
    }

    /// Empties the buffer. No kernel is running.
    pub(crate) fn take(&self) -> Result<Text> {
        let header = self.0.read_bytes(0, size_of::<abi::Output>())?;
        let field = |offset| number::<4>(&header, offset) as usize;
        let (reserved, capacity) =
            (field(offset_of!(abi::Output, reserved)), field(offset_of!(abi::Output, capacity)));
        if reserved == 0 {
            return Ok(Text::default());
        }
        let written = field(offset_of!(abi::Output, written)).min(capacity);
        let records = self.0.read_bytes(header.len(), written)?;
        self.0.zero(0, offset_of!(abi::Output, capacity))?;

        let overflowed = reserved > capacity;
        let mut runs = join_lines(&records, overflowed);
        if overflowed {
            let dropped = field(offset_of!(abi::Output, dropped)).max(1);
            let notice = format!(
                "warpway: {dropped} lines of kernel output were dropped; raise WARPWAY_OUTPUT_SIZE \
                 (now {capacity} bytes) or wait more often\n"
            );
            runs.push((true, notice.into_bytes()));
        }
        Ok(Text(Mutex::new(runs.into())))
    }
}

/// Runs of text that have yet to be shown, each with whether it is for standard error.
#[derive(Default)]
pub(crate) struct Text(Mutex<VecDeque<(bool, Vec<u8>)>>);

impl Text {
    /// Returns once all has been printed, each run once and in order, by whichever threads call this.
    ///
    /// It holds no lock while it waits for a stream, because the thread that has the stream may be
    /// about to call this too.
    ///
    /// During a [`Delay`], it only leaves the text for the end of that.
    pub(crate) fn show(self: &Arc<Self>) {
        let delay = |texts: &RefCell<Option<Vec<_>>>| {
            texts.borrow_mut().as_mut().map(|texts| texts.push(self.clone()))
        };
        if let Ok(Some(())) = DELAYED.try_with(delay) {
            return;
        }
        let runs = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let next_stream = || runs().front().map(|&(to_stderr, _)| to_stderr);
        while let Some(to_stderr) = next_stream() {
            let _stdout = (!to_stderr).then(|| std::io::stdout().lock());
            let _stderr = to_stderr.then(|| std::io::stderr().lock());
            let mut runs = runs();
            let Some((_, text)) = runs.pop_front_if(|run| run.0 == to_stderr) else { continue };
            // The macros are what a test harness captures, but they take only UTF-8.
            match (to_stderr, str::from_utf8(&text)) {
                (false, Ok(text)) => print!("{text}"),
                (false, Err(_)) => drop(std::io::stdout().write_all(&text)),
                (true, _) => eprint!("{}", String::from_utf8_lossy(&text)),
            }
        }
    }
}

thread_local!(static DELAYED: RefCell<Option<Vec<Arc<Text>>>> = const { RefCell::new(None) });

/// A lock's guard. Its thread shows no text until it has been dropped, since a thread that has a stream may be
/// waiting for that lock.
pub(crate) struct Delay<G> {
    guard: Option<G>,
    is_outermost: bool,
}

impl<G> Delay<G> {
    pub(crate) fn during(guard: G) -> Delay<G> {
        let start = |texts: &RefCell<Option<Vec<_>>>| {
            let is_first = texts.borrow().is_none();
            texts.borrow_mut().get_or_insert_default();
            is_first
        };
        Delay { guard: Some(guard), is_outermost: DELAYED.try_with(start) == Ok(true) }
    }
}

impl<G> Drop for Delay<G> {
    fn drop(&mut self) {
        self.guard = None;
        if self.is_outermost {
            DELAYED
                .try_with(RefCell::take)
                .into_iter()
                .flatten()
                .flatten()
                .for_each(|text| text.show());
        }
    }
}

fn number<const N: usize>(bytes: &[u8], offset: usize) -> u64 {
    bytes.iter().skip(offset).take(N).rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Runs of text in the order in which their lines were finished, each with whether it is for
/// standard error. Unfinished lines come last, unless their ends may have been dropped.
fn join_lines(mut records: &[u8], overflowed: bool) -> Vec<(bool, Vec<u8>)> {
    let mut runs: Vec<(bool, Vec<u8>)> = Vec::new();
    let mut finish = |to_stderr, text: Vec<u8>| match runs.last_mut() {
        Some((stream, run)) if *stream == to_stderr => run.extend(text),
        _ => runs.push((to_stderr, text)),
    };
    let mut unfinished = BTreeMap::<(u64, bool), Vec<u8>>::new();
    while let Some(header) = records.split_off(..size_of::<Printed>()) {
        let item = number::<8>(header, offset_of!(Printed, item));
        let kind = number::<4>(header, offset_of!(Printed, kind)) as u32;
        let length = number::<4>(header, offset_of!(Printed, length)) as usize;
        let Some(padded) = records.split_off(..length.next_multiple_of(8)) else { break };
        let to_stderr = kind & Printed::STDERR != 0;
        let mut line = unfinished.remove(&(item, to_stderr)).unwrap_or_default();
        let old = line.len();
        match kind & !Printed::STDERR {
            Printed::PRINTF => printf::format(&padded[..length], &mut line),
            _ => line.extend(&padded[..length]),
        }
        if let Some(end) = line[old..].iter().rposition(|&byte| byte == b'\n') {
            let rest = line.split_off(old + end + 1);
            finish(to_stderr, std::mem::replace(&mut line, rest));
        }
        if !line.is_empty() {
            unfinished.insert((item, to_stderr), line);
        }
    }
    if !overflowed {
        unfinished.into_iter().for_each(|((_, to_stderr), text)| finish(to_stderr, text));
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(parts: &[(u64, u32, &str)]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (item, kind, text) in parts {
            bytes.extend(item.to_le_bytes());
            bytes.extend(kind.to_le_bytes());
            bytes.extend((text.len() as u32).to_le_bytes());
            bytes.extend(text.bytes());
            bytes.resize(bytes.len().next_multiple_of(8), 0);
        }
        bytes
    }

    #[test]
    fn interleaved_items_keep_their_lines_whole() {
        let bytes =
            records(&[(1, 0, "a"), (2, 0, "x"), (1, 1, "e\n"), (2, 0, "y\nz"), (1, 0, "b\n")]);
        assert_eq!(
            join_lines(&bytes, false),
            [(true, b"e\n".to_vec()), (false, b"xy\nab\nz".to_vec())]
        );
        assert_eq!(
            join_lines(&bytes, true),
            [(true, b"e\n".to_vec()), (false, b"xy\nab\n".to_vec())]
        );
    }
}
