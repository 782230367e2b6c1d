//! Where a loop runs, and how its failure reaches the caller.

use std::any::Any;
use std::cell::RefCell;
use std::panic::resume_unwind;
use std::sync::{Arc, OnceLock};

use super::ParallelIterator;
use crate::borrow::Call;
use crate::borrow::sources::Home;
use crate::host::message_of;
use crate::queues::Visit;
use crate::raw::Argument;
use crate::session::Loaded;
use crate::{Device, Error, Result, drivers};

/// The instructions that the CPU runs while a byte is copied to a GPU, and while a launch there starts and
/// ends.
const BYTE_COST: u64 = 10;
const LAUNCH_COST: u64 = 5_000_000;

thread_local!(static INSTALLED: RefCell<Option<Device>> = const { RefCell::new(None) });

impl Device {
    /// Has the loops of the [prelude](crate::prelude) run on this device while `work` runs on this thread.
    ///
    /// ```
    /// use warpway::prelude::*;
    ///
    /// let host = warpway::Device::open_named("host")?;
    /// assert_eq!(host.install(|| (1..=4).into_par_iter().sum::<u32>()), 10);
    /// # Ok::<(), warpway::Error>(())
    /// ```
    pub fn install<T>(&self, work: impl FnOnce() -> T) -> T {
        with_installed(Some(self.clone()), work)
    }
}

/// With `None`, this is for a call that waits for rayon, and whose thread may meanwhile run unrelated jobs.
pub(crate) fn with_installed<T>(device: Option<Device>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Device>);

    impl Drop for Restore {
        fn drop(&mut self) {
            _ = INSTALLED.try_with(|place| place.replace(self.0.take()));
        }
    }

    let _restore = Restore(INSTALLED.try_with(|place| place.replace(device)).ok().flatten());
    work()
}

fn installed() -> Option<Device> {
    INSTALLED.try_with(|device| device.borrow().clone()).ok()?
}

fn opened_once(place: &'static OnceLock<Device>, open: fn() -> Result<Device>) -> Result<Device> {
    match place.get() {
        Some(device) => Ok(device.clone()),
        None => open().map(|device| place.get_or_init(|| device).clone()),
    }
}

pub(crate) fn homes_of<I: ParallelIterator>(items: &I) -> Vec<Home<'_>> {
    let mut homes = Vec::new();
    items.homes(&mut homes);
    homes
}

/// The device of a loop that reads these buffers.
pub(super) fn device_of(homes: &[Home<'_>]) -> Result<Device> {
    static DEFAULT: OnceLock<Device> = OnceLock::new();
    match homes.first() {
        Some(home) => Ok(home.storage.device.clone()),
        None => installed().map_or_else(|| opened_once(&DEFAULT, Device::open), Ok),
    }
}

/// Lets `device` use the buffers of a loop, for as long as the result lives.
pub(crate) fn visit<'a>(device: &'a Device, homes: &[Home<'a>]) -> Result<Vec<Visit<'a>>> {
    let visits = homes.iter().map(|home| device.visit(home.storage, false).map(Visit::if_needed));
    visits.filter_map(Result::transpose).collect()
}

/// How much a loop has to do.
pub(super) struct Load {
    /// How often it does what the kernel's cost is an estimate of.
    pub(super) rounds: usize,
    /// What a GPU's kernel has in that estimate, and the CPU would not have to do.
    pub(super) overhead: u64,
    /// The bytes of its results.
    pub(super) results: usize,
}

/// The most bytes that it is worth copying to `device` for this work, unless that is not even worth a launch.
pub(super) fn copy_limit(
    device: &Device,
    homes: &[Home<'_>],
    kernel: &Loaded,
    load: Load,
) -> Option<usize> {
    let plan = kernel.image.plan.as_ref().expect("a loop has a plan");
    // A device static has a value of its own on each device.
    let is_bound =
        device.was_named() || installed().is_some() || !homes.is_empty() || plan.has_statics;
    if is_bound || device.queue().is_cpu() {
        return Some(usize::MAX);
    }
    let work = plan
        .cost
        .saturating_sub(load.overhead)
        .saturating_mul(load.rounds as u64)
        .checked_sub(LAUNCH_COST)?;
    ((work / BYTE_COST) as usize).checked_sub(load.results)
}

/// Lends `body` to `device`. If nobody has asked for that device, and the copies would cost more than the
/// work, it is the CPU that gets it.
///
/// # Safety
///
/// `find` must give the kernel that was compiled from `body`.
pub(super) unsafe fn lend<'a>(
    device: &Device,
    homes: &[Home<'_>],
    body: Argument<'a>,
    find: fn(&Device) -> Result<Arc<Loaded>>,
    load: Load,
) -> Result<Call<'a>> {
    static CPU: OnceLock<Device> = OnceLock::new();
    let kernel = find(device)?;
    let limit = copy_limit(device, homes, &kernel, load);
    // SAFETY: the caller's promise.
    let call = |device, kernel, limit| unsafe { Call::new(device, kernel, body, limit) };
    if let Some(call) =
        limit.map(|limit| call(device, kernel.clone(), limit)).transpose()?.flatten()
    {
        return Ok(call);
    }
    let cpu = opened_once(&CPU, || Device::new(drivers::processor()))?;
    let call = match find(&cpu) {
        Err(Error::NotBuilt(_)) => call(device, kernel, usize::MAX),
        found => call(&cpu, found?, usize::MAX),
    };
    Ok(call?.expect("nothing is past that limit"))
}

/// Why a loop has ended early.
pub(super) enum Failure {
    Error(Error),
    /// Of host code, which has shown it.
    Panic(Box<dyn Any + Send>),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Error(error)
    }
}

/// Panics on this thread. A message is always a `String`, since one from a device can be no `&str`.
pub(super) fn raise(failure: impl Into<Failure>) -> ! {
    match failure.into() {
        Failure::Error(Error::Fault(fault)) => {
            eprintln!("{fault}");
            resume_unwind(Box::new(fault.message))
        }
        Failure::Error(error) => panic!("{error}"),
        Failure::Panic(payload) => match message_of(&*payload) {
            Some(message) => resume_unwind(Box::new(message.to_owned())),
            None => resume_unwind(payload),
        },
    }
}

/// Runs a user's closure that is part of a loop, but that the host calls itself.
pub(super) fn as_host_code<T>(work: impl FnOnce() -> T) -> T {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    outcome.unwrap_or_else(|payload| raise(Failure::Panic(payload)))
}
