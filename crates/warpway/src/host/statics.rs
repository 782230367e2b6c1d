//! Device statics for items that are host code, and what keeps `Device::read` and `write` from them meanwhile.

use std::cell::RefCell;
use std::panic::Location;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once, PoisonError};

use warpway_device::builtins::in_item;
use warpway_device::host::{Collective, Services};

use crate::drivers::{lock, pointer};
use crate::{Device, Error, Result};

/// Counts the launches whose items are using a device's statics.
#[derive(Default)]
pub(crate) struct Users {
    count: Mutex<usize>,
    has_fallen: Condvar,
}

impl Users {
    /// Waits until there are none. No item gets at a static while the result lives.
    pub(crate) fn keep_out(&self) -> Result<MutexGuard<'_, usize>> {
        let count = lock(&self.count);
        if *count > 0 && in_item() {
            return Err(Error::Invalid(
                "an item cannot call `Device::read` or `write`, which wait for items; use the static itself".into(),
            ));
        }
        let none = self.has_fallen.wait_while(count, |count| *count > 0);
        Ok(none.unwrap_or_else(PoisonError::into_inner))
    }
}

/// Makes a launch one of the [`Users`], from its first use of a static to the end of its last piece of work.
///
/// Only those pieces own it. The launching thread must not: while it waits for them, rayon may give it a job that
/// calls `Device::read`.
pub(super) struct Hold<'a> {
    device: &'a Device,
    is_counted: Once,
}

impl Hold<'_> {
    pub(super) fn on(device: &Device) -> Arc<Hold<'_>> {
        Arc::new(Hold { device, is_counted: Once::new() })
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        if self.is_counted.is_completed() {
            let users = &self.device.common().host_users;
            *lock(&users.count) -= 1;
            users.has_fallen.notify_all();
        }
    }
}

/// All that the item of a loop has.
pub(super) struct Statics<'a> {
    hold: &'a Hold<'a>,
    /// Each declaration that was asked for, with its copy.
    known: RefCell<Vec<(*const u8, *mut u8)>>,
}

impl<'a> Statics<'a> {
    pub(super) fn of(hold: &'a Hold<'a>) -> Statics<'a> {
        Statics { hold, known: RefCell::default() }
    }
}

impl Services for Statics<'_> {
    fn meet(&self, _: Collective) -> u32 {
        panic!("the items of a loop cannot wait for each other; write a `#[kernel]`")
    }

    fn shared(&self, _: Option<(usize, usize)>) -> *mut u8 {
        panic!("a loop has no shared memory")
    }

    unsafe fn device_static(&self, declaration: *const u8) -> *mut u8 {
        let known = self.known.borrow().iter().find(|it| it.0 == declaration).map(|it| it.1);
        known.unwrap_or_else(|| {
            let Hold { device, is_counted } = self.hold;
            is_counted.call_once(|| *lock(&device.common().host_users.count) += 1);
            // SAFETY: the caller's promise.
            let address = unsafe { device.static_address(declaration) };
            let copy = pointer(address.unwrap_or_else(|error| panic!("{error}")));
            self.known.borrow_mut().push((declaration, copy));
            copy
        })
    }

    fn note_panic(&self, _: Option<&Location<'_>>) -> bool {
        false
    }
}
