//! Runs kernels as the program's own code, on rayon's threads.

mod crew;
mod item;
mod statics;

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, Once, PoisonError};

use rayon::iter::{IntoParallelIterator, ParallelIterator};
use warpway_device::abi::KERNEL_FUNCTION;
use warpway_device::host::{self, Position};
use warpway_image::{Needs, Parameter};

pub(crate) use self::item::message_of;
pub(crate) use self::statics::Users;
use self::statics::{Hold, Statics};
use crate::drivers::pointer;
use crate::grid::Geometry;
use crate::iter::with_installed;
use crate::raw::{Argument, Value};
use crate::{Device, Error, Fault, Grid, Result};

/// Runs one item, whose parameters are these words.
pub(crate) type Entry = unsafe fn(*const *mut u8);

/// The most items that wait at one time. Each has a stack, and a process has only so many mappings.
const MOST_WAITING: u64 = 16 << 10;

/// What the threads of a launch share.
struct Launch<'a> {
    name: &'a str,
    entry: Entry,
    words: Vec<*mut u8>,
    geometry: Geometry,
    /// The bytes of the shared memory that is sized at launch.
    shared: usize,
    #[cfg_attr(not(has_fibers), allow(dead_code))]
    stack_size: usize,
    /// The first group that no thread has taken.
    next: AtomicU64,
    fault: Mutex<Option<Fault>>,
}

// SAFETY: the words are addresses that the kernel's types let all items use.
unsafe impl Sync for Launch<'_> {}

/// Runs a kernel, which is a name and an entry, to its end.
///
/// # Safety
///
/// The arguments must give the words that the entry takes.
pub(crate) unsafe fn launch(
    device: &Device,
    (name, entry): (&str, Entry),
    needs: &Needs,
    grid: Grid,
    arguments: &[Argument<'_>],
) -> Result<()> {
    // Nothing says whether the kernel has barriers, so every grid is exact.
    let name = &name.replace(KERNEL_FUNCTION, "");
    let geometry = grid.exact().fit(name, needs, |_, _| 256)?;
    let word = |argument: &Argument<'_>| match &argument.value {
        Value::Word(bytes, Parameter::Bytes(..)) => bytes.as_ptr().cast_mut().cast(),
        &Value::Word([word, _], _) => pointer(word),
        Value::Bytes(start, _) => start.cast_mut(),
    };
    let (words, stack_size) =
        (arguments.iter().map(word).collect(), device.session().settings().stack_size);
    let (shared, next, fault) = (grid.shared, 0.into(), Mutex::new(None));
    let launch = Launch { name, entry, words, geometry, shared, stack_size, next, fault };
    silence_faults();
    let threads =
        (rayon::current_num_threads() as u64).min(MOST_WAITING / geometry.items_in_group());
    let crews = vec![Hold::on(device); threads.min(geometry.groups()) as usize].into_par_iter();
    with_installed(None, || crews.try_for_each(|hold| crew::work(&launch, &hold)))?;
    let fault = launch.fault.into_inner().unwrap_or_else(PoisonError::into_inner);
    fault.map_or(Ok(()), |fault| Err(Error::Fault(Box::new(fault))))
}

/// A panic in an item is returned as a fault, with the location that only a hook is told.
fn silence_faults() {
    static HOOK: Once = Once::new();
    // A program that aborts on a panic must still show it.
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        HOOK.call_once(|| {
            let usual = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if host::with(|_, services| services.note_panic(info.location())) != Some(true) {
                    usual(info);
                }
            }));
        });
    }
}

/// Calls `work` on all cores with ranges that cover `0..total`, each as an item of a loop on `device`.
pub(crate) fn share(
    device: &Device,
    total: usize,
    work: &(dyn Fn(Range<usize>) + Sync),
) -> std::thread::Result<()> {
    type Piece<'a> = (Range<usize>, Arc<Hold<'a>>);
    fn halve((range, hold): Piece<'_>) -> (Piece<'_>, Option<Piece<'_>>) {
        match range.start.midpoint(range.end) {
            middle if middle > range.start => {
                ((range.start..middle, hold.clone()), Some((middle..range.end, hold)))
            }
            _ => ((range, hold), None),
        }
    }
    let run = |(range, hold): Piece<'_>| {
        host::enter((&Position::default(), &Statics::of(&hold)), || work(range))
    };
    let run_all =
        AssertUnwindSafe(|| rayon::iter::split((0..total, Hold::on(device)), halve).for_each(run));
    with_installed(None, || panic::catch_unwind(run_all))
}
