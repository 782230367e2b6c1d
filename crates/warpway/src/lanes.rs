//! A fault record for each thread that launches on a queue, so that each gets its own faults, and none has
//! to wait for a launch to keep them from the others.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use warpway_device::abi;

use crate::drivers::{Memory, Queue};
use crate::{Device, Result};

/// The number of the batch that has last written a buffer, or 0.
pub(crate) type Writer = AtomicU64;

#[derive(Default)]
pub(crate) struct Lanes(Vec<Lane>);

/// What a queue keeps for one thread.
struct Lane {
    /// Dead once the thread has ended.
    thread: Weak<()>,
    /// Numbers its launches since its own last wait.
    batch: u64,
    record: Option<Memory>,
    may_have_faulted: bool,
    has_launched: bool,
    /// Whether it only keeps a second fault for the next wait.
    is_leftover: bool,
    /// While this is not 0, no other thread takes its faults.
    holds: usize,
    /// Other threads' batches whose output it has used. Their faults are now its own too.
    inherited: Vec<u64>,
}

/// The record of a batch that is being waited for.
pub(crate) struct Pending {
    thread: Weak<()>,
    pub(crate) record: Memory,
}

/// Whose faults a wait returns, besides those of its own thread and of threads that have ended.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    Own,
    /// A thread that only ever waits must be waiting for the others.
    AllIfIdle,
}

/// Keeps a thread's faults for its own next wait. Whoever fills stale memory must learn if that has failed.
pub(crate) struct Hold<'a>(Option<&'a Device>);

impl Device {
    pub(crate) fn hold_faults(&self) -> Hold<'_> {
        // On the CPU, each launch has its own hold.
        let device = (!self.queue().is_cpu()).then_some(self);
        Hold(device.inspect(|device| device.session().lanes.hold(true)))
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.0.inspect(|device| device.session().lanes.hold(false));
    }
}

fn this_thread() -> Weak<()> {
    thread_local!(static THREAD: Arc<()> = Arc::new(()));
    THREAD.try_with(Arc::downgrade).unwrap_or_default()
}

fn next_batch() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Relaxed) + 1
}

impl Lane {
    fn is_needed(&self) -> bool {
        self.may_have_faulted
            || self.holds > 0
            || self.thread.strong_count() > 0 && !self.is_leftover
    }

    fn of(thread: Weak<()>) -> Lane {
        let (record, may_have_faulted, has_launched, is_leftover, holds, inherited) =
            Default::default();
        Lane {
            thread,
            batch: next_batch(),
            record,
            may_have_faulted,
            has_launched,
            is_leftover,
            holds,
            inherited,
        }
    }
}

impl Lanes {
    fn own(&mut self) -> &mut Lane {
        let thread = this_thread();
        let index =
            self.0.iter().position(|lane| lane.thread.ptr_eq(&thread)).unwrap_or_else(|| {
                self.0.retain(Lane::is_needed);
                self.0.push(Lane::of(thread));
                self.0.len() - 1
            });
        &mut self.0[index]
    }

    pub(crate) fn hold(&mut self, starts: bool) {
        let lane = self.own();
        lane.holds = if starts { lane.holds + 1 } else { lane.holds - 1 };
    }

    /// Notes that this thread uses a buffer.
    pub(crate) fn note_use(&mut self, writer: &Writer, is_written: bool) {
        let (batch, own) = (writer.load(Relaxed), self.own().batch);
        let is_open = |lane: &Lane| {
            lane.batch == batch && (lane.may_have_faulted || !lane.inherited.is_empty())
        };
        if batch != own && self.0.iter().any(is_open) && !self.own().inherited.contains(&batch) {
            self.own().inherited.push(batch);
        }
        if is_written {
            writer.store(own, Relaxed);
        }
    }

    /// Notes a launch, and if it can fault returns the address of its record.
    pub(crate) fn note_launch(&mut self, queue: &Arc<Queue>, can_fault: bool) -> Result<u64> {
        let lane = self.own();
        lane.has_launched = true;
        if !can_fault {
            return Ok(0);
        }
        let record = match &mut lane.record {
            Some(record) => record,
            none => none.insert(Memory::zeroed(queue, size_of::<abi::Fault>() as u128, 8)?),
        };
        lane.may_have_faulted = true;
        Ok(record.address())
    }

    /// This thread's record, if a launch since its last wait may claim it.
    pub(crate) fn open_record(&mut self) -> Option<&Memory> {
        let lane = self.own();
        lane.record.as_ref().filter(|_| lane.may_have_faulted)
    }

    /// Ends the batches that a wait of this thread answers for, and returns the records that they may have
    /// claimed.
    pub(crate) fn close(&mut self, scope: Scope) -> Vec<Pending> {
        let own = self.own();
        let takes_all = scope == Scope::AllIfIdle && !own.has_launched;
        let (mut batches, mut pending) = (std::mem::take(&mut own.inherited), Vec::new());
        let own = own.batch;
        // What was inherited may have inherited in its turn.
        let mut next = 0;
        while let Some(&batch) = batches.get(next) {
            let further =
                self.0.iter().filter(|lane| lane.batch == batch).flat_map(|lane| &lane.inherited);
            batches.extend(Vec::from_iter(further.filter(|it| !batches.contains(it)).copied()));
            next += 1;
        }
        let mut held = Vec::new();
        for lane in &mut self.0 {
            let (is_own, is_inherited) = (lane.batch == own, batches.contains(&lane.batch));
            if !is_own && lane.holds > 0 {
                held.extend(is_inherited.then_some(lane.batch));
            } else if is_own || is_inherited || takes_all || lane.thread.strong_count() == 0 {
                let record = lane.record.take_if(|_| std::mem::take(&mut lane.may_have_faulted));
                let found = record.map(|record| Pending { thread: lane.thread.clone(), record });
                pending.splice(if is_own { 0..0 } else { pending.len()..pending.len() }, found);
            }
        }
        self.0.retain(|lane| lane.is_needed() || lane.batch == own);
        let own = self.own();
        (own.batch, own.inherited) = (next_batch(), held);
        pending
    }

    /// Takes back a record that is clear, unless its thread has got another meanwhile.
    pub(crate) fn give_back(&mut self, Pending { thread, record }: Pending) {
        if let Some(lane) = self.0.iter_mut().find(|lane| lane.thread.ptr_eq(&thread)) {
            lane.record.get_or_insert(record);
        }
    }

    /// Leaves a record that may be claimed for this thread's next wait.
    pub(crate) fn leave(&mut self, Pending { record, .. }: Pending) {
        let lane = Lane {
            record: Some(record),
            may_have_faulted: true,
            is_leftover: true,
            ..Lane::of(this_thread())
        };
        self.own().inherited.push(lane.batch);
        self.0.push(lane);
    }

    /// Whether this thread has used what another may have faulted in.
    pub(crate) fn has_inherited(&mut self) -> bool {
        !self.own().inherited.is_empty()
    }

    /// Every record that may have been claimed.
    pub(crate) fn into_records(self) -> impl Iterator<Item = Memory> {
        self.0.into_iter().filter(|lane| lane.may_have_faulted).filter_map(|lane| lane.record)
    }
}
