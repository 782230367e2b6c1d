//! What the builtins see when a kernel runs as host code: the item that this thread is running.

use core::cell::Cell;
use core::panic::Location;

use crate::builtins::Site;

/// Why an item waits for others.
#[derive(Clone, Copy)]
pub enum Collective {
    /// For the whole group.
    Barrier,
    /// With its value, for that of a lane.
    Shuffle(u32, u32),
    /// With its vote, for those of all lanes.
    Ballot(u32),
}

/// What the launcher does for an item.
pub trait Services {
    /// Waits for the other items, and returns the answer.
    fn meet(&self, collective: Collective) -> u32;
    /// The group's next block of shared memory, or without a size and an alignment the one that is sized
    /// at launch.
    fn shared(&self, layout: Option<(usize, usize)>) -> *mut u8;
    /// The device's copy of a static.
    ///
    /// # Safety
    ///
    /// `declaration` must be the address of a `DeviceStatic`.
    unsafe fn device_static(&self, declaration: *const u8) -> *mut u8;
    /// Takes note of a panic, and returns whether that will be reported as a fault.
    fn note_panic(&self, location: Option<&Location<'_>>) -> bool;
}

/// Where an item is.
#[derive(Default)]
pub struct Position {
    /// In its group.
    pub local: Cell<[usize; 3]>,
    /// That of its group.
    pub group: Cell<[usize; 3]>,
    /// The items of a group.
    pub size: [usize; 3],
    /// The groups of the grid.
    pub count: [usize; 3],
    /// The call by which it has come to its latest collective.
    pub site: Cell<Option<(&'static Location<'static>, Site)>>,
}

type Item<'a> = (&'a Position, &'a dyn Services);

std::thread_local!(static ITEM: Cell<*const Item<'static>> = const { Cell::new(core::ptr::null()) });

/// Puts the thread's item back when it is dropped.
struct Restore(*const Item<'static>);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        ITEM.set(self.0);
    }
}

/// Runs `work` as an item.
#[inline]
pub fn enter<T>(item: Item<'_>, work: impl FnOnce() -> T) -> T {
    let _restore = Restore(ITEM.replace((&raw const item).cast()));
    work()
}

/// Runs `work` as no item. An item that is suspended must be within this.
#[inline]
pub fn leave<T>(work: impl FnOnce() -> T) -> T {
    let _restore = Restore(ITEM.replace(core::ptr::null()));
    work()
}

/// Calls `look` with the item that this thread is running, if there is one.
#[inline]
pub fn with<T>(look: impl FnOnce(&Position, &dyn Services) -> T) -> Option<T> {
    // SAFETY: the pointer is set only while `enter` holds the item, further up this stack.
    unsafe { ITEM.get().as_ref() }.map(|item| look(item.0, item.1))
}
