//! Launching a closure that borrows the host's data, by the plan in its image.
//!
//! On the CPU the kernel follows the host's own pointers. For any other device, all that the closure
//! reaches is copied there with its pointers moved, and what the kernel may change is copied back.

mod loan;
mod reach;
mod results;
pub(crate) mod sources;

use std::sync::{Arc, PoisonError, RwLockReadGuard};

use warpway_image::plan::Plan;

use self::loan::{ATOMICS, Loan};
use self::reach::{Reach, word};
pub(crate) use self::results::relocated;
use crate::output::Delay;
use crate::raw::{Argument, Value};
use crate::session::{Heap, Loaded};
use crate::{Device, Grid, Result};

/// A closure with its data on a device, for any number of launches.
pub(crate) struct Call<'a> {
    pub(crate) device: Device,
    kernel: Arc<Loaded>,
    closure: Argument<'a>,
    /// Unless the device is the CPU.
    loan: Option<Loan>,
    /// The closure with the device's addresses, if there is a loan.
    moved: Vec<u8>,
    /// The plan's hoisted pointers and lengths, and its copies.
    hoisted: Vec<Argument<'a>>,
    copies: Vec<u8>,
    /// The heap of its launches, if they allocate. Results may have to be read from there.
    pub(crate) heap: Option<Heap>,
    _turn: Option<Delay<RwLockReadGuard<'static, ()>>>,
}

impl<'a> Call<'a> {
    /// Lends what `closure` borrows, unless that would take longer than copying `limit` bytes.
    ///
    /// # Safety
    ///
    /// `closure` must be the bytes of the closure that `kernel` was compiled from, which has a plan.
    pub(crate) unsafe fn new(
        device: &Device,
        kernel: Arc<Loaded>,
        closure: Argument<'a>,
        limit: usize,
    ) -> Result<Option<Call<'a>>> {
        let (Value::Bytes(start, size), Some(plan)) = (closure.value, &kernel.image.plan) else {
            unreachable!("the caller promises both")
        };
        let root = start.expose_provenance();
        // SAFETY: the plan describes the closure, which borrows all that it leads to for `'a`.
        let (loan, moved, (hoisted, copies)) = unsafe {
            let loan = match device.queue().is_cpu() {
                true => None,
                false => match Reach::of(plan, root, limit) {
                    Some(reach) => Some(Loan::new(device, reach)?),
                    None => return Ok(None),
                },
            };
            let mut moved = vec![0; if loan.is_some() { size } else { 0 }];
            copy(loan.as_ref(), root, &mut moved);
            let hoisted = hoist(plan, root, loan.as_ref());
            (loan, moved, hoisted)
        };
        let updates_host =
            loan.is_none() && plan.layouts.iter().any(|it| plan.has_atomics(&it.fields));
        let _turn = updates_host
            .then(|| Delay::during(ATOMICS.read().unwrap_or_else(PoisonError::into_inner)));
        let device = device.clone();
        let mut call =
            Call { device, kernel, closure, loan, moved, hoisted, copies, heap: None, _turn };
        call.provide_heap().map(|()| Some(call))
    }

    /// Goes on with another kernel of a closure that has the same fields, and so needs no other copies.
    pub(crate) fn switch_to(&mut self, kernel: Arc<Loaded>) -> Result<()> {
        let [old, new] = [&self.kernel, &kernel]
            .map(|it| it.image.plan.as_ref().map(|it| (&it.layouts, &it.hoisted)));
        assert!(old == new, "the kernels of an algorithm have one closure");
        self.kernel = kernel;
        self.provide_heap()
    }

    fn provide_heap(&mut self) -> Result<()> {
        if self.heap.is_none() && self.kernel.whole_build().needs.heap {
            self.heap = Some(self.device.session().take_heap()?);
        }
        Ok(())
    }

    /// Queues a launch.
    ///
    /// # Safety
    ///
    /// `inputs` must be what the closure takes.
    pub(crate) unsafe fn start(&self, mut grid: Grid, inputs: &[Argument<'_>]) -> Result<()> {
        let closure =
            if self.loan.is_some() { Argument::bytes_of(&self.moved[..]) } else { self.closure };
        let mut arguments = [&[closure], inputs, &self.hoisted].concat();
        arguments.extend((!self.copies.is_empty()).then(|| Argument::bytes_of(&self.copies[..])));
        grid.heap = self.heap.as_ref().map(Heap::clear).transpose()?;
        // SAFETY: the caller's promise, and that of `new`.
        unsafe { self.device.launch(&self.kernel, grid, &arguments) }
    }

    /// Copies back what the launches have changed, also if one has faulted.
    pub(crate) fn give_back(&mut self) -> Result<()> {
        // SAFETY: the closure still borrows all that was lent.
        self.loan.as_mut().map_or(Ok(()), |loan| unsafe { loan.give_back() })
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        if let Some(heap) = self.heap.take() {
            self.device.session().give_back_heap(heap);
        }
    }
}

/// Fills `to` with the host's bytes from `start` on, as the device must see them.
///
/// # Safety
///
/// There must be as many.
unsafe fn copy(loan: Option<&Loan>, start: usize, to: &mut [u8]) {
    // SAFETY: the caller's promise.
    unsafe {
        to.as_mut_ptr().copy_from_nonoverlapping(reach::at(start), to.len());
        loan.inspect(|loan| loan.move_pointers(start, to));
    }
}

/// The arguments for the plan's hoisted pointers, and the bytes of its copies.
///
/// # Safety
///
/// The plan must describe what lies at `root`.
unsafe fn hoist<'a>(plan: &Plan, root: usize, loan: Option<&Loan>) -> (Vec<Argument<'a>>, Vec<u8>) {
    let (mut arguments, mut targets) = (Vec::new(), Vec::new());
    let mut copies = vec![0; plan.copied_bytes() as usize];
    for hoisted in &plan.hoisted {
        let holder = hoisted.parent.map_or(root, |parent| targets[parent as usize]);
        let (field, mut address) = (holder + hoisted.offset as usize, [0; 8]);
        // SAFETY: the caller's promise, and a hoisted pointer is always there.
        unsafe {
            targets.push(word(field));
            copy(loan, field, &mut address);
            arguments.push(Argument::address(u64::from_ne_bytes(address)));
            let length = hoisted.pointer.length.map(|offset| word(holder + offset as usize));
            arguments.extend(length.map(|length| Argument::int(length as u64, 64)));
            if let Some(start) = hoisted.copy {
                let size = plan.layout(hoisted.pointer.target).size as usize;
                copy(loan, word(field), &mut copies[start as usize..][..size]);
            }
        }
    }
    (arguments, copies)
}
