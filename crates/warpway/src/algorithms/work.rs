//! Launches the stages of an algorithm, one after the other and with no wait between them.
//!
//! A stage cuts its work into *pieces*. On the CPU one item does a whole piece, straight through. On a GPU a
//! [`Team`] does, which moves neighbouring elements together. Each form is compiled only for its own targets.
//!
//! Temporaries start as stale bytes, and a stage that faults leaves some. So after each stage that can fault,
//! the queue copies the first word of the fault record to a *gate*, and the later stages do nothing unless that
//! is 0.

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::Arc;

use warpway_device::builtins::{
    warpway_global_id, warpway_group_id, warpway_group_shape, warpway_shared,
};

use super::pass::{In, Out, Pass, Value};
use super::team::Team;
use crate::borrow::Call;
use crate::buffer::bytes_of;
use crate::drivers::{Fetch, Memory};
use crate::iter::{ParallelIterator, place};
use crate::lanes::{Hold, Scope};
use crate::linked::{Body, Devices};
use crate::queues::Visit;
use crate::raw::Argument;
use crate::session::Loaded;
use crate::{Destination, Device, Element, Grid, Result, Slice};

/// Enough for each pass of two merge sorts.
const GATES: usize = 128;

/// The user's closures and iterators, which all stages of an algorithm share.
pub(crate) trait Job {
    /// What its kernels are called.
    type Name;
}

/// One launch of an algorithm.
pub(crate) trait Stage<J> {
    type Pass: Pass;
    const DEVICES: Devices = Devices::All;
    /// The items of a team, or 0 if on a GPU too one item does a piece.
    const TEAM: usize = 0;
    /// The bytes of a team's shared memory, and their alignment.
    const SHARED: (usize, usize) = (0, 1);

    /// # Safety
    ///
    /// Each stage says what it needs of `pass`. A piece is given once.
    unsafe fn alone(_job: &J, _piece: usize, _pass: Self::Pass) {}

    /// # Safety
    ///
    /// The same, and the whole team must call it.
    unsafe fn together(_job: &J, _team: Team, _piece: usize, _pass: Self::Pass) {}
}

/// The gate, the number of pieces, and what the stage takes.
type Inputs<P> = (In<u32>, Value<usize>, P);

#[repr(transparent)]
struct Form<J, S, const IS_TEAM: bool>(J, PhantomData<S>);

impl<J, S: Stage<J>, const IS_TEAM: bool> Body<Inputs<S::Pass>> for Form<J, S, IS_TEAM> {
    const IS_LOOP: bool = true;
    const DEVICES: Devices = match (IS_TEAM, S::TEAM) {
        (true, _) => Devices::Gpus,
        (false, 0) => S::DEVICES,
        (false, _) => Devices::Cpu,
    };
    type Results = ();

    #[inline(always)]
    fn run(&self, (gate, Value(pieces), pass): Inputs<S::Pass>) {
        // SAFETY: whoever has launched the stage promises what it needs.
        unsafe {
            if const { !matches!(<Self as Body<Inputs<S::Pass>>>::DEVICES, Devices::Cpu) }
                && gate.len() > 0
                && gate.get(0) != 0
            {
                return;
            }
            if IS_TEAM {
                warpway_group_shape(const { S::TEAM }, 1, 1);
                let shared = warpway_shared(const { S::SHARED.0 + 16 }, const { S::SHARED.1 });
                S::together(&self.0, Team::new(S::TEAM, shared), warpway_group_id(0), pass);
            } else if const { matches!(<Self as Body<Inputs<S::Pass>>>::DEVICES, Devices::Cpu) } {
                // Pieces are long, and it is their own loops that should become vector code.
                warpway_group_shape(1, 1, 1);
                S::alone(&self.0, warpway_group_id(0), pass);
            } else if warpway_global_id(0) < pieces {
                S::alone(&self.0, warpway_global_id(0), pass);
            }
        }
    }
}

/// A job with what it borrows on the device.
pub(crate) struct Loaned<'a, J> {
    job: &'a J,
    call: Option<Call<'a>>,
}

impl<'a, J> Loaned<'a, J> {
    pub(crate) fn new(job: &'a J) -> Loaned<'a, J> {
        Loaned { job, call: None }
    }

    /// `call` must be for a stage of this job.
    pub(crate) fn through(job: &'a J, call: Call<'a>) -> Loaned<'a, J> {
        Loaned { job, call: Some(call) }
    }

    /// Copies back what the stages have changed of the host's data. It waits only if there is any.
    pub(crate) fn finish(mut self) -> Result<()> {
        self.call.take().map_or(Ok(()), |mut call| call.give_back())
    }
}

impl<J> Drop for Loaned<'_, J> {
    fn drop(&mut self) {
        // An earlier error is on its way.
        self.call.iter_mut().for_each(|call| _ = call.give_back());
    }
}

/// One run of an algorithm.
pub(crate) struct Work<'a> {
    pub(super) device: &'a Device,
    temporaries: Vec<Memory>,
    gates: Option<Memory>,
    /// The gate that is being written, and the one that stages look at.
    next_gate: usize,
    last_gate: Option<usize>,
    /// Whether a stage that can fault has run since a gate was written.
    is_at_risk: bool,
    visits: Vec<Visit<'a>>,
    _hold: Hold<'a>,
}

impl<'a> Work<'a> {
    pub(crate) fn on(device: &'a Device) -> Work<'a> {
        let (temporaries, gates, next_gate, last_gate, is_at_risk, visits) = Default::default();
        Work {
            device,
            temporaries,
            gates,
            next_gate,
            last_gate,
            is_at_risk,
            visits,
            _hold: device.hold_faults(),
        }
    }

    pub(super) fn is_cpu(&self) -> bool {
        self.device.queue().is_cpu()
    }

    /// How many threads the CPU has for the pieces.
    pub(super) fn threads(&self) -> usize {
        self.device.queue().threads()
    }

    /// Must come before any stage walks `items`.
    pub(super) fn feed(&mut self, items: &'a impl ParallelIterator) -> Result<()> {
        self.visits.extend(place::visit(self.device, &place::homes_of(items))?);
        // SAFETY: the iterator is the algorithm's, and this is the only call.
        self.device.install(|| unsafe { items.walk_skipped() });
        Ok(())
    }

    pub(super) fn input<T: Element>(&mut self, slice: Slice<'a, T>) -> Result<In<T>> {
        self.visits.extend(self.device.visit(&slice.buffer.storage, slice.is_written)?.if_needed());
        Ok(Out::at(slice.address(), slice.len()).read())
    }

    pub(crate) fn output<T: Element>(
        &mut self,
        out: &'a mut impl Destination<Element = T>,
    ) -> Result<Out<T>> {
        let slice = out.as_slice_mut().into_slice();
        self.input(slice).map(|_| Out::at(slice.address(), slice.len()))
    }

    /// Stale memory, which lasts as long as the work.
    pub(super) fn temporary<T>(&mut self, len: usize) -> Result<Out<T>> {
        let memory = Memory::stale(self.device.queue(), bytes_of::<T>(len), align_of::<T>())?;
        let out = Out::at(memory.address(), len);
        self.temporaries.push(memory);
        Ok(out)
    }

    /// Waits, and gives an element that the stages so far have written.
    ///
    /// # Safety
    ///
    /// Unless one has faulted, they must have.
    pub(super) unsafe fn fetch<T>(&mut self, from: In<T>, index: usize) -> Result<T> {
        let mut value = std::mem::MaybeUninit::<T>::uninit();
        let copy = Fetch {
            from: from.part(index..index + 1).address(),
            to: value.as_mut_ptr().cast(),
            size: size_of::<T>(),
        };
        // SAFETY: the caller's promise.
        unsafe {
            self.device.wait_and_fetch(Scope::Own, &[copy])?;
            self.is_at_risk = false;
            Ok(value.assume_init())
        }
    }

    /// Copies elements, whether or not a stage has faulted.
    ///
    /// # Safety
    ///
    /// They must be values, and `to` must be as long.
    pub(super) unsafe fn copy<T>(&self, from: In<T>, to: Out<T>) -> Result<()> {
        match from.len() * size_of::<T>() {
            0 => Ok(()),
            // SAFETY: the caller's promise.
            size => unsafe { self.device.queue().copy(from.address(), to.read().address(), size) },
        }
    }

    /// Sets the first element.
    ///
    /// # Safety
    ///
    /// There must be one.
    pub(super) unsafe fn set<T: Copy>(&self, to: Out<T>, value: T) -> Result<()> {
        match size_of::<T>() {
            0 => Ok(()),
            // SAFETY: the caller's promise.
            size => unsafe {
                self.device.queue().send(to.read().address(), (&raw const value).cast(), size)
            },
        }
    }

    /// # Safety
    ///
    /// The words must be the work's to write.
    pub(super) unsafe fn zero(&self, words: Out<u32>) -> Result<()> {
        match words.len() {
            0 => Ok(()),
            // SAFETY: the caller's promise.
            len => unsafe { self.device.queue().zero(words.read().address(), 4 * len) },
        }
    }

    /// The kernel of a stage on `device`, which does not run it as host code.
    pub(crate) fn kernel<S: Stage<J>, J: Job>(device: &Device) -> Result<Arc<Loaded>> {
        if const { S::TEAM > 0 && !matches!(S::DEVICES, Devices::Cpu) } && !device.queue().is_cpu()
        {
            device.kernel::<J::Name, Inputs<S::Pass>, Form<J, S, true>>()
        } else if const { S::TEAM == 0 || !matches!(S::DEVICES, Devices::Gpus) } {
            device.kernel::<J::Name, Inputs<S::Pass>, Form<J, S, false>>()
        } else {
            unreachable!("the stage is for GPUs")
        }
    }

    /// Whether nobody could tell if the user's code in a stage ran more often than once. Of host code that is
    /// never known.
    pub(super) fn may_repeat<S: Stage<J>, J: Job>(&self) -> Result<bool> {
        if self.device.is_native() {
            return Ok(false);
        }
        let kernel = Work::kernel::<S, J>(self.device)?;
        let (plan, needs) =
            (kernel.image.plan.as_ref().expect("a stage has a plan"), &kernel.whole_build().needs);
        Ok(!(needs.heap || needs.output || plan.has_statics || plan.has_writable_data()))
    }

    /// Queues a stage.
    ///
    /// # Safety
    ///
    /// `pass` must be what the stage needs for so many pieces.
    pub(crate) unsafe fn run<S: Stage<J>, J: Job>(
        &mut self,
        loaned: &mut Loaned<'_, J>,
        pieces: usize,
        pass: S::Pass,
    ) -> Result<()> {
        if self.is_at_risk {
            self.write_gate()?;
        }
        let gate = self.last_gate.map_or(In::none(), |index| self.gates().part(index..index + 1));
        // SAFETY: the caller's promise.
        unsafe { self.run_past::<S, J>(gate, loaned, pieces, pass) }
    }

    /// The same, with a gate of the caller's choice.
    ///
    /// # Safety
    ///
    /// As for [`Work::run`].
    pub(super) unsafe fn run_past<S: Stage<J>, J: Job>(
        &mut self,
        gate: In<u32>,
        loaned: &mut Loaned<'_, J>,
        pieces: usize,
        pass: S::Pass,
    ) -> Result<()> {
        let (inputs, mut arguments) = ((gate, Value(pieces), pass), Vec::new());
        inputs.push(&mut arguments);
        let (job, one_each) = (Argument::bytes_of(loaned.job), Grid::groups([pieces], [1]));
        let grid = match (S::TEAM, self.is_cpu()) {
            (0, _) if !matches!(S::DEVICES, Devices::Cpu) => Grid::guarded([pieces]),
            (_, true) => one_each,
            (team, false) => Grid::groups([pieces], [team]),
        };
        // SAFETY: a form is its job, these are its inputs, and the rest is the caller's promise.
        unsafe {
            if const { !matches!(S::DEVICES, Devices::Gpus) } && self.device.is_native() {
                let (name, all) = (type_name::<J::Name>(), [&[job], &arguments[..]].concat());
                return self.device.run_as_host_code::<Inputs<S::Pass>, Form<J, S, false>>(
                    name,
                    &Default::default(),
                    grid,
                    &all,
                );
            }
            let kernel = Work::kernel::<S, J>(self.device)?;
            self.is_at_risk |= !self.is_cpu() && !kernel.whole_build().sites.is_empty();
            let call = match &mut loaned.call {
                Some(call) => call.switch_to(kernel).map(|()| call)?,
                none => none.insert(
                    Call::new(self.device, kernel, job, usize::MAX)?
                        .expect("nothing is past that limit"),
                ),
            };
            call.start(grid, &arguments)
        }
    }

    fn gates(&self) -> In<u32> {
        self.gates.as_ref().map_or(In::none(), |gates| Out::at(gates.address(), GATES).read())
    }

    fn gate_memory(&mut self) -> Result<&Memory> {
        Ok(match &mut self.gates {
            Some(gates) => gates,
            none => none.insert(Memory::zeroed(self.device.queue(), bytes_of::<u32>(GATES), 4)?),
        })
    }

    fn write_gate(&mut self) -> Result<()> {
        let (device, index) = (self.device, self.next_gate);
        let gates = self.gate_memory()?;
        // Without an open record, a wait has shown that nothing has faulted.
        device
            .session()
            .lanes
            .open_record()
            .map_or(Ok(()), |record| gates.copy_from(4 * index, record, 0, 4))?;
        (self.last_gate, self.is_at_risk) = (Some(index), false);
        Ok(())
    }

    /// Runs `count` passes, and returns the first error. On a GPU that may only come with a later wait, so this
    /// also gives a word for each pass that is 0 if it has ended well, unless the host knows how many have.
    pub(super) fn passes(
        &mut self,
        count: usize,
        mut pass: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> (Progress, Result<()>) {
        let (first, mut done) = (self.next_gate, 0);
        let outcome = (0..count).try_for_each(|number| {
            pass(self, number)?;
            if self.is_at_risk || self.gates.is_some() {
                self.write_gate()?;
            }
            (self.next_gate, done) = (self.next_gate + 1, done + 1);
            Ok(())
        });
        (
            self.gates.as_ref().map_or(Progress::Known(done), |_| {
                Progress::OnDevice(self.gates().part(first..first + done))
            }),
            outcome,
        )
    }
}

/// How many passes have ended well.
pub(super) enum Progress {
    Known(usize),
    /// As many as there are zeros at the start of these.
    OnDevice(In<u32>),
}
