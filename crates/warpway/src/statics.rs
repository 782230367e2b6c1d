//! Statics that live on the device.

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::sync::{Arc, PoisonError};

use warpway_device::builtins::{in_item, warpway_static};

use crate::drivers::{Memory, Queue, lock};
use crate::linked::id_bytes;
use crate::queues::Common;
use crate::sealed::Sealed;
use crate::{Device, Element, Result};

/// Declares statics that are device state.
///
/// Each device has its own copy, which starts with the value given, lasts from launch to launch,
/// and is the same for all kernels. Kernels use it like any static; the host uses
/// [`Device::read`] and [`Device::write`].
///
/// ```
/// use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
///
/// warpway::device_static! {
///     static HITS: AtomicU32 = 0;
///     static SCALE: f32 = 1.0;
/// }
///
/// let device = warpway::Device::open()?;
/// device.write(&SCALE, 0.5)?;
/// device.tabulate(&mut device.zeros(100)?, (), |i, ()| {
///     HITS.fetch_add(1, Relaxed);
///     i as f32 * *SCALE
/// })?;
/// assert_eq!(device.read(&HITS)?, 100);
/// # Ok::<(), warpway::Error>(())
/// ```
#[macro_export]
macro_rules! device_static {
    ($($(#[$meta:meta])* $visibility:vis static $name:ident: $ty:ty = $value:expr;)*) => {$(
        $(#[$meta])*
        $visibility static $name: $crate::DeviceStatic<$ty> = {
            enum Declaration {}
            // Only in a mutable static do zeros take no room in the program's file.
            static mut VALUE: <$ty as $crate::State>::Value = $value;
            // SAFETY: no other static has this `Declaration`, and nothing else can name `VALUE`.
            unsafe { $crate::DeviceStatic::new::<Declaration>(&raw const VALUE) }
        };
    )*};
}

/// The type of a device static: a number or an array, which kernels read, or an atomic or an
/// array of them, which they can also update.
pub trait State: Sealed + Sync + 'static {
    /// What the host reads and writes. It has the size, alignment and values of `Self`.
    type Value: Element;
}

macro_rules! plain {
    ($($ty:ty),*) => {$(
        impl Sealed for $ty {}

        impl State for $ty {
            type Value = $ty;
        }
    )*};
}
plain!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, bool, char);

impl<T: State, const N: usize> Sealed for [T; N] {}

impl<T: State, const N: usize> State for [T; N] {
    type Value = [T::Value; N];
}

/// A static declared by [`device_static!`]. Using it outside a kernel panics.
// The compiler reads this from constants, so its form is fixed.
#[repr(C)]
pub struct DeviceStatic<T: State> {
    magic: [u8; 16],
    id: TypeId,
    size: usize,
    align: usize,
    initial: *const T::Value,
}

// SAFETY: the value behind the pointer is plain data that never changes.
unsafe impl<T: State> Send for DeviceStatic<T> {}
// SAFETY: as above.
unsafe impl<T: State> Sync for DeviceStatic<T> {}

impl<T: State> DeviceStatic<T> {
    /// # Safety
    ///
    /// No other static may be made with the same `Declaration`. `initial` must be the address of a
    /// static that is never written.
    #[doc(hidden)]
    pub const unsafe fn new<Declaration: 'static>(initial: *const T::Value) -> DeviceStatic<T> {
        DeviceStatic {
            magic: *b"warpway static 2",
            id: TypeId::of::<Declaration>(),
            size: size_of::<T>(),
            align: align_of::<T>(),
            initial,
        }
    }
}

impl<T: State> Deref for DeviceStatic<T> {
    type Target = T;

    #[track_caller]
    fn deref(&self) -> &T {
        assert!(
            in_item(),
            "a device static has no value on the host: use `Device::read` and `Device::write`"
        );
        // SAFETY: the launcher gives the kernel a `T` for each static that it can reach.
        unsafe { &*warpway_static((&raw const *self).cast()).cast() }
    }
}

impl Device {
    /// The address of this device's copy of a static, for host code.
    ///
    /// # Safety
    ///
    /// `declaration` must be the address of a [`DeviceStatic`].
    pub(crate) unsafe fn static_address(&self, declaration: *const u8) -> Result<u64> {
        // SAFETY: the caller's promise. They all have one form.
        let state = unsafe { &*declaration.cast::<DeviceStatic<u8>>() };
        // SAFETY: the first value has this size, and nothing else knows the memory yet.
        let fill = |memory: &Memory| unsafe { memory.write(0, state.initial, state.size) };
        self.common().static_address(
            self.queue(),
            id_bytes(state.id),
            (state.size, state.align),
            fill,
        )
    }

    /// Calls `access` with the memory of a static, while no launch of any queue is under way.
    fn with_static<T: State>(
        &self,
        state: &DeviceStatic<T>,
        access: impl FnOnce(&Memory) -> Result<()>,
    ) -> Result<()> {
        // SAFETY: it is one.
        unsafe { self.static_address((&raw const *state).cast())? };
        let common = self.common();
        let _no_items = common.host_users.keep_out()?;
        let _alone = common.running.write().unwrap_or_else(PoisonError::into_inner);
        common.wait_for_all()?;
        access(&lock(&common.statics)[&id_bytes(state.id)]).and_then(|()| common.wait_for_all())
    }

    /// Waits, as [`Device::synchronize`] does, and returns this device's value of a static.
    pub fn read<T: State>(&self, state: &DeviceStatic<T>) -> Result<T::Value> {
        self.wait()?;
        let mut value = MaybeUninit::<T::Value>::uninit();
        // SAFETY: the memory holds a `T`, which has the representation of its value.
        unsafe {
            self.with_static(state, |memory| {
                memory.read(0, value.as_mut_ptr().cast(), state.size)
            })?;
            Ok(value.assume_init())
        }
    }

    /// Sets this device's value of a static, after the launches that are under way.
    pub fn write<T: State>(&self, state: &DeviceStatic<T>, value: T::Value) -> Result<()> {
        // SAFETY: `value` has this size, and no launch is under way.
        self.with_static(state, |memory| unsafe {
            memory.write(0, (&raw const value).cast(), state.size)
        })
    }
}

impl Common {
    /// The address of a static with this size and alignment, which `fill` gives its first value if it is new.
    pub(crate) fn static_address(
        &self,
        queue: &Arc<Queue>,
        id: [u8; 16],
        (size, align): (usize, usize),
        fill: impl FnOnce(&Memory) -> Result<()>,
    ) -> Result<u64> {
        let mut statics = lock(&self.statics);
        if let Some(memory) = statics.get(&id) {
            return Ok(memory.address());
        }
        let memory = Memory::stale(queue, size as u128, align)?;
        // Another queue may be the next to use it.
        fill(&memory).and_then(|()| queue.wait())?;
        Ok(statics.entry(id).or_insert(memory).address())
    }
}
