//! The passes of a sort take turns to write the scratch and the elements themselves. If one faults, or if their
//! number is odd, the only whole copy may be in the scratch. This brings it back.

use std::marker::PhantomData;

use crate::Result;
use crate::algorithms::pass::{In, Out};
use crate::algorithms::work::{Job, Loaned, Progress, Stage, Work};
use crate::linked::Devices;

/// It is its own only stage, which also runs after a fault.
struct Settle<T>(PhantomData<T>);

impl<T> Job for Settle<T> {
    type Name = Self;
}

/// Each item moves so many elements, so that few items look at the passes when there is nothing to move.
const EACH: usize = 64;

impl<T: Copy> Stage<Self> for Settle<T> {
    type Pass = (In<u32>, In<T>, Out<T>);
    const DEVICES: Devices = Devices::Gpus;

    #[inline(always)]
    unsafe fn alone(_: &Self, item: usize, (passes, scratch, values): Self::Pass) {
        // SAFETY: after an odd number of passes the scratch holds values, and each index has one item.
        unsafe {
            let done = (0..passes.len()).take_while(|&pass| passes.get(pass) == 0).count();
            let (mut index, step) = (item, items(values.len()));
            while done % 2 == 1 && index < values.len() {
                values.set(index, scratch.get(index));
                index = index.wrapping_add(step);
            }
        }
    }
}

#[inline(always)]
fn items(len: usize) -> usize {
    len.div_ceil(EACH * 32).wrapping_mul(32)
}

/// Runs `count` passes, of which the first reads `values`, and leaves the last whole result there. `pass` gets its
/// number, and which of the two it reads: 0 for the values.
///
/// # Safety
///
/// A pass that does not fault must write every element of the other.
pub(super) unsafe fn in_passes<'a, T: Copy>(
    work: &mut Work<'a>,
    [values, scratch]: [Out<T>; 2],
    count: usize,
    mut pass: impl FnMut(&mut Work<'a>, usize, usize) -> Result<()>,
) -> Result<()> {
    let (progress, outcome) = work.passes(count, |work, number| pass(work, number, number % 2));
    let job = Settle(PhantomData);
    // SAFETY: the caller's promise.
    outcome.and(unsafe {
        match progress {
            Progress::Known(done) if done % 2 == 0 => Ok(()),
            Progress::Known(_) => work.copy(scratch.read(), values),
            Progress::OnDevice(passes) => work.run_past::<Settle<T>, _>(
                In::none(),
                &mut Loaned::new(&job),
                items(values.len()),
                (passes, scratch.read(), values),
            ),
        }
    })
}
