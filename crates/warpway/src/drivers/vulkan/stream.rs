//! Gathers commands into batches, each of which starts after the one before it has ended.
//!
//! Submitting costs far more than recording. So a batch stays open until somebody waits for it, or it is full, or a
//! thread of the stream's own finds that it has been left alone.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;

use super::context::Context;
use super::explain;
use super::memory::Allocation;
use crate::drivers::lock;
use crate::{Error, Result};

const MOST_COMMANDS: usize = 32;
/// The system ends a batch that runs for seconds, so launches that may be long are not gathered.
const MOST_ITEMS: u64 = 1 << 16;
/// With so many batches under way, the host waits for the oldest.
const MOST_BATCHES: usize = 64;
const PATIENCE: Duration = Duration::from_micros(200);
/// The bytes of a block of scratch, unless a use needs more.
pub(super) const SCRATCH: usize = 64 << 10;
const STAGES: vk::PipelineStageFlags = vk::PipelineStageFlags::from_raw(
    vk::PipelineStageFlags::COMPUTE_SHADER.as_raw() | vk::PipelineStageFlags::TRANSFER.as_raw(),
);

pub(super) struct Stream {
    batches: Arc<Batches>,
    submitter: Option<JoinHandle<()>>,
}

pub(super) struct Batches {
    state: Mutex<State>,
    /// Wakes the submitter.
    opened: Condvar,
    timeline: Arc<Timeline>,
    pool: vk::CommandPool,
    queue: usize,
    /// The pinned memory for large copies, unless one has it.
    pub(super) staging: Mutex<Option<Allocation>>,
    pub(super) context: Arc<Context>,
}

/// Counts the batches that have ended. Another stream may wait for it after its own is gone.
struct Timeline(vk::Semaphore, Arc<Context>);

#[derive(Default)]
struct State {
    open: Option<Batch>,
    /// Those that have been submitted, the oldest first, and how many have ever been.
    submitted: VecDeque<Batch>,
    count: u64,
    idle: Vec<Batch>,
    /// Once commands have been lost, no later result can be trusted.
    failure: Option<vk::Result>,
    submitter_sleeps: bool,
    is_closing: bool,
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) commands: vk::CommandBuffer,
    len: usize,
    /// Those of its launches.
    pub(super) items: u64,
    number: u64,
    /// Pinned memory that lasts as long as the batch, and how much of the last block is used.
    scratch: Vec<Allocation>,
    used: u64,
    /// Queries that nobody wants any more, and that the batch may write.
    queries: Vec<vk::QueryPool>,
    /// The batches of other streams that must end before it starts.
    follows: Vec<(Arc<Timeline>, u64)>,
}

impl Batch {
    /// `size` bytes of pinned memory, and their offset in it.
    pub(super) fn scratch(&mut self, context: &Context, size: usize) -> Result<(Allocation, u64)> {
        if self.scratch.last().is_none_or(|last| self.used + size as u64 > last.size) {
            let no_room = || Error::OutOfMemory { bytes: size as u128, device: "the host".into() };
            self.scratch.push(context.allocate(size.max(SCRATCH), true)?.ok_or_else(no_room)?);
            self.used = 0;
        }
        let offset = self.used;
        self.used = (offset + size as u64).next_multiple_of(16);
        Ok((self.scratch[self.scratch.len() - 1], offset))
    }
}

impl Stream {
    pub(super) fn open(context: Arc<Context>) -> Result<Stream> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let pool = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(context.hardware.family);
        // SAFETY: the device is alive, and has timelines.
        let (timeline, pool) = unsafe {
            let semaphore = context
                .device
                .create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None);
            let timeline =
                Arc::new(Timeline(semaphore.map_err(explain("make a queue"))?, context.clone()));
            (
                timeline,
                context.device.create_command_pool(&pool, None).map_err(explain("make a queue"))?,
            )
        };
        let (state, opened, queue) = (Mutex::default(), Condvar::new(), context.next_queue());
        let batches = Arc::new(Batches {
            state,
            opened,
            timeline,
            pool,
            queue,
            staging: Mutex::default(),
            context,
        });
        super::exit::rest_at_exit(&batches);
        let own = batches.clone();
        let submitter = thread::Builder::new()
            .name("warpway-vulkan".into())
            .spawn(move || own.submit_what_is_left());
        let submitter =
            submitter.map_err(|error| Error::Driver(format!("cannot start a thread: {error}")))?;
        Ok(Stream { batches, submitter: Some(submitter) })
    }
}

impl Deref for Stream {
    type Target = Batches;

    fn deref(&self) -> &Batches {
        &self.batches
    }
}

impl Batches {
    /// Has `record` add commands that start after all earlier ones have ended. Returns the number of their batch.
    pub(super) fn add(
        &self,
        record: impl FnOnce(&ash::Device, &mut Batch) -> Result<()>,
    ) -> Result<u64> {
        let mut guard = self.state()?;
        let state = &mut *guard;
        let batch = match &mut state.open {
            Some(batch) => batch,
            none => {
                std::mem::take(&mut state.submitter_sleeps).then(|| self.opened.notify_one());
                let begun = self.begin(state.idle.pop().unwrap_or_default(), state.count + 1);
                none.insert(begun.map_err(explain("record commands"))?)
            }
        };
        self.barrier(batch, STAGES, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        record(&self.context.device, batch)?;
        batch.len += 1;
        let number = batch.number;
        if batch.len >= MOST_COMMANDS || batch.items >= MOST_ITEMS {
            self.submit(state)?;
        }
        let oldest = state
            .submitted
            .front()
            .map(|it| it.number)
            .filter(|_| state.submitted.len() >= MOST_BATCHES);
        drop(guard);
        oldest.map_or(Ok(()), |oldest| self.wait(oldest)).map(|()| number)
    }

    fn state(&self) -> Result<MutexGuard<'_, State>> {
        let state = lock(&self.state);
        state.failure.map_or(Ok(state), |status| Err(explain("finish the queued work")(status)))
    }

    fn barrier(&self, batch: &Batch, stages: vk::PipelineStageFlags, accesses: vk::AccessFlags) {
        let writes = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(accesses);
        // SAFETY: the buffer is being recorded, under the lock.
        unsafe {
            self.context.device.cmd_pipeline_barrier(
                batch.commands,
                STAGES,
                stages,
                Default::default(),
                &[writes],
                &[],
                &[],
            )
        };
    }

    fn begin(&self, mut batch: Batch, number: u64) -> VkResult<Batch> {
        let device = &self.context.device;
        let once = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the lock of the pool is held, and a buffer that is used again has ended.
        unsafe {
            if batch.commands == vk::CommandBuffer::null() {
                let info = vk::CommandBufferAllocateInfo::default()
                    .command_pool(self.pool)
                    .command_buffer_count(1);
                batch.commands = device.allocate_command_buffers(&info)?[0];
            }
            device.begin_command_buffer(batch.commands, &once)?;
        }
        Ok(Batch { number, len: 0, items: 0, used: 0, ..batch })
    }

    fn submit(&self, state: &mut State) -> Result<()> {
        let Some(batch) = state.open.take() else { return Ok(()) };
        self.barrier(&batch, vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ);
        let (device, numbers, timelines, commands) =
            (&self.context.device, [batch.number], [self.timeline.0], [batch.commands]);
        let (others, their_numbers): (Vec<_>, Vec<_>) =
            batch.follows.iter().map(|(timeline, number)| (timeline.0, *number)).unzip();
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; others.len()];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .signal_semaphore_values(&numbers)
            .wait_semaphore_values(&their_numbers);
        let info =
            vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&timelines);
        let info =
            info.wait_semaphores(&others).wait_dst_stage_mask(&stages).push_next(&mut values);
        // SAFETY: the queue is locked, and all that the commands use lasts until they have ended.
        let ended = unsafe {
            let queue = lock(&self.context.queues[self.queue]);
            (device.end_command_buffer(batch.commands))
                .and_then(|()| device.queue_submit(*queue, &[info], vk::Fence::null()))
                .and_then(|()| device.get_semaphore_counter_value(self.timeline.0))
        };
        state.count = batch.number;
        state.submitted.push_back(batch);
        self.retire(state, ended)
    }

    /// Takes the number of the last batch that has ended, or why it is not known.
    fn retire(&self, state: &mut State, ended: VkResult<u64>) -> Result<()> {
        let fail = |status| {
            // Later waits return at once, and their callers then free what earlier batches may still use.
            // SAFETY: the queue is locked.
            _ = unsafe {
                self.context.device.queue_wait_idle(*lock(&self.context.queues[self.queue]))
            };
            state.failure = Some(status);
            explain("finish the queued work")(status)
        };
        let ended = ended.map_err(fail)?;
        while let Some(mut batch) = state.submitted.pop_front_if(|batch| batch.number <= ended) {
            batch.queries.drain(..).for_each(|query| self.destroy(query));
            batch.follows.clear();
            let kept = usize::from(
                batch.scratch.first().is_some_and(|first| first.size == SCRATCH as u64),
            );
            batch.scratch.drain(kept..).for_each(|block| self.context.free(block.mapped, true));
            state.idle.push(batch);
        }
        Ok(())
    }

    fn submit_what_is_left(&self) {
        let mut state = lock(&self.state);
        while !state.is_closing {
            let open = state.open.as_ref().map(|batch| batch.number);
            state.submitter_sleeps = open.is_none();
            state = match open {
                None => self.opened.wait(state).unwrap_or_else(PoisonError::into_inner),
                Some(_) => {
                    self.opened
                        .wait_timeout(state, PATIENCE)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
            };
            if open.is_some_and(|number| number > state.count)
                && state.failure.is_none()
                && !state.is_closing
            {
                // The next call returns a failure.
                _ = self.submit(&mut state);
            }
        }
    }

    /// Submits nothing more, and waits a few seconds for what is under way.
    pub(super) fn come_to_rest(&self) {
        let state = &mut *lock(&self.state);
        state.is_closing = true;
        let (numbers, timelines) = ([state.count], [self.timeline.0]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&timelines).values(&numbers);
        // SAFETY: the semaphore is alive.
        _ = state
            .failure
            .is_none()
            .then(|| unsafe { self.context.device.wait_semaphores(&info, 5_000_000_000) });
    }

    pub(super) fn flush(&self) -> Result<()> {
        self.submit(&mut *self.state()?)
    }

    /// Holds back later commands until a batch of `other`, which has been submitted, has ended.
    pub(super) fn follow(&self, other: &Batches, number: u64) -> Result<()> {
        let note = |_: &_, batch: &mut Batch| {
            batch.follows.push((other.timeline.clone(), number));
            Ok(())
        };
        if std::ptr::eq(self, other) {
            Ok(())
        } else {
            self.flush().and_then(|()| self.add(note)).map(drop)
        }
    }

    /// Destroys a query once the batch with this number has ended.
    pub(super) fn destroy_after(&self, number: u64, query: vk::QueryPool) {
        let state = &mut *lock(&self.state);
        match state.submitted.iter_mut().chain(&mut state.open).find(|batch| batch.number == number)
        {
            Some(batch) => batch.queries.push(query),
            None => self.destroy(query),
        }
    }

    fn destroy(&self, query: vk::QueryPool) {
        // SAFETY: no command that is left writes it.
        unsafe { self.context.device.destroy_query_pool(query, None) };
    }

    /// Waits for the batch with this number, or for all if there is none so late.
    pub(super) fn wait(&self, number: u64) -> Result<()> {
        let mut state = self.state()?;
        if number > state.count {
            self.submit(&mut state)?;
        }
        let (numbers, timelines) = ([number.min(state.count)], [self.timeline.0]);
        drop(state);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&timelines).values(&numbers);
        // SAFETY: the semaphore is alive, and that batch has been submitted.
        let waited = unsafe { self.context.device.wait_semaphores(&info, u64::MAX) };
        self.retire(&mut lock(&self.state), waited.map(|()| numbers[0]))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        lock(&self.state).is_closing = true;
        self.opened.notify_one();
        _ = self.submitter.take().map(JoinHandle::join);
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        _ = self.wait(u64::MAX);
        let (context, state) = (&self.context, &mut *lock(&self.state));
        // SAFETY: after that wait, whether or not it has failed, nothing uses the pool.
        unsafe { context.device.destroy_command_pool(self.pool, None) };
        lock(&self.staging).iter().for_each(|blocks| context.free(blocks.mapped, true));
        for batch in state.idle.iter().chain(&state.submitted).chain(&state.open) {
            batch.queries.iter().for_each(|&query| self.destroy(query));
            batch.scratch.iter().for_each(|block| context.free(block.mapped, true));
        }
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // SAFETY: every batch that signals it or waits for it holds it.
        unsafe { self.1.device.destroy_semaphore(self.0, None) };
    }
}
