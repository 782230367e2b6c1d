//! Waiting for a queue: one wait makes the copies to the host, and finds the faults and the printed output.

use std::sync::{Arc, MutexGuard};

use crate::drivers::Fetch;
use crate::fault::{self, Record};
use crate::lanes::Scope;
use crate::output::Text;
use crate::session::{Loaded, Session};
use crate::trace::span;
use crate::{Device, Error, Result};

/// What is passed on once the session is unlocked.
#[must_use]
pub(crate) struct Findings {
    /// What kernels have printed, the oldest first.
    pub(crate) texts: Vec<Arc<Text>>,
    /// A fault with its kernel, or why the wait has failed.
    pub(crate) fault: Result<Option<(Record, Arc<Loaded>)>>,
}

impl Findings {
    /// Shows the output and returns the fault. That takes the locks of the standard streams, and
    /// runs the program's own formatting code.
    pub(crate) fn report(self) -> Result<()> {
        self.texts.iter().for_each(|text| text.show());
        match self.fault? {
            Some((record, kernel)) => Err(Error::Fault(Box::new(record.explain(&kernel)))),
            None => Ok(()),
        }
    }
}

impl Device {
    /// Waits, and makes these copies, also if there has been a fault.
    ///
    /// # Safety
    ///
    /// The host's side of each copy must have room, and be the caller's to write.
    pub(crate) unsafe fn wait_and_fetch(&self, scope: Scope, copies: &[Fetch]) -> Result<()> {
        span!("wait", device = self.name());
        // SAFETY: the caller's promise.
        unsafe { self.collect(self.session(), scope, copies) }.report()
    }

    /// Waits for this thread's launches, and returns their fault.
    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: there are no copies.
        unsafe { self.wait_and_fetch(Scope::Own, &[]) }
    }

    /// # Safety
    ///
    /// As for [`Device::wait_and_fetch`].
    pub(crate) unsafe fn collect(
        &self,
        mut session: MutexGuard<'_, Session>,
        scope: Scope,
        copies: &[Fetch],
    ) -> Findings {
        let (pending, mut texts) =
            (session.lanes.close(scope), Vec::from_iter(session.left_output()));
        // Other threads go on launching meanwhile, unless there is output, which they would add to.
        let mut printer = session.may_have_printed().then_some(session);
        let mut claims = vec![0u32; pending.len()];
        let flags = pending
            .iter()
            .zip(&mut claims)
            .map(|(it, claim)| it.record.fetch(0, (&raw mut *claim).cast(), 4));
        let all = Vec::from_iter(flags.chain(copies.iter().copied()));
        // SAFETY: each claim has four bytes, and the rest is the caller's promise.
        let fetched = unsafe { self.queue().fetch(&all) }.and_then(|()| {
            texts.extend(printer.as_mut().map(|session| session.take_output()).transpose()?);
            self.queue().trim_to(self.queue().most_idle())
        });
        let mut fault = fetched.map(|()| None);
        for (pending, claim) in pending.into_iter().zip(claims) {
            let session = printer.get_or_insert_with(|| self.session());
            match (claim, &fault) {
                (0, Ok(_)) => session.lanes.give_back(pending),
                (_, Ok(None)) => match fault::take(&pending.record) {
                    Ok(record) => {
                        fault = session.with_kernel(record).map(Some);
                        session.lanes.give_back(pending);
                    }
                    Err(error) => fault = Err(error),
                },
                _ => session.lanes.leave(pending),
            }
        }
        Findings { texts, fault }
    }
}
