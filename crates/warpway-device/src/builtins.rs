//! The C symbols through which a kernel reaches its device.

use core::ffi::c_char;
use core::panic::Location;

#[cfg(not(warpway_runtime))]
use crate::host::{self, Collective};

/// Whether the caller is device code. The compiler replaces the answer there.
#[cfg_attr(warpway_wrapper, inline(never))]
#[cfg_attr(not(warpway_wrapper), inline)]
pub fn in_kernel() -> bool {
    false
}

/// Whether the caller runs in a work item, as device code or as host code.
#[cfg(not(warpway_runtime))]
#[inline(never)]
pub fn in_item() -> bool {
    host::with(|_, _| ()).is_some()
}

/// Runs `work`, which the compiler leaves out of every kernel. A kernel must never come here.
#[inline(never)]
pub fn on_host<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Which of a call's collectives comes next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    /// Its only one, or any of a subgroup's.
    Only,
    /// The barrier before a phase of writing.
    BeforeWriting,
    /// The barrier after one.
    AfterWriting,
}

/// Tells host code where the next collective is. The compiler sees that for itself, and drops this.
#[inline(never)]
pub fn note_site(_caller: &'static Location<'static>, _site: Site) {
    #[cfg(not(warpway_runtime))]
    host::with(|position, _| position.site.set(Some((_caller, _site))));
}

/// Declares symbols that the compiler defines. In a program each is a function, which does what follows
/// its `=` in an item of the `host` device, and otherwise panics. The compiler knows it by its path, so
/// under the wrapper it is never inlined.
macro_rules! builtins {
    ($($(#[$doc:meta])* $safety:ident fn $name:ident($($parameter:ident: $ty:ty),*) $(-> $result:ty)? $(= $host:expr)?;)*) => {
        #[cfg(warpway_runtime)]
        unsafe extern "C" {
            $($(#[$doc])* pub $safety fn $name($($parameter: $ty),*) $(-> $result)?;)*
        }
        $(builtins!(@host $safety $(#[$doc])* $name($($parameter: $ty),*) [$($result)?] $($host)?);)*
    };
    (@host safe $($rest:tt)*) => { builtins!(@stub [] $($rest)*); };
    (@host unsafe $($rest:tt)*) => { builtins!(@stub [unsafe] $($rest)*); };
    (@stub [$($safety:tt)?] $(#[$doc:meta])* $name:ident($($parameter:ident: $ty:ty),*) [$($result:ty)?] $($host:expr)?) => {
        $(#[$doc])*
        #[cfg(not(warpway_runtime))]
        #[cfg_attr(warpway_wrapper, inline(never))]
        #[cfg_attr(not(warpway_wrapper), inline)]
        #[allow(clippy::missing_safety_doc, unused_variables)]
        pub $($safety)? fn $name($($parameter: $ty),*) $(-> $result)? {
            $(if let Some(answer) = host::with($host) {
                return answer;
            })?
            panic!(concat!("`", stringify!($name), "` works only in a kernel"))
        }
    };
}

builtins! {
    /// The item's position in the grid.
    safe fn warpway_global_id(dimension: u32) -> usize
        = |at, _| at.group.get()[dimension as usize] * at.size[dimension as usize] + at.local.get()[dimension as usize];
    /// The item's position in its group.
    safe fn warpway_local_id(dimension: u32) -> usize
        = |at, _| at.local.get()[dimension as usize];
    /// The group's position in the grid.
    safe fn warpway_group_id(dimension: u32) -> usize
        = |at, _| at.group.get()[dimension as usize];
    /// The items of a group.
    safe fn warpway_group_size(dimension: u32) -> usize
        = |at, _| at.size[dimension as usize];
    /// The groups of the grid.
    safe fn warpway_group_count(dimension: u32) -> usize
        = |at, _| at.count[dimension as usize];
    /// A number that items running at the same time seldom share, spread over all 32 bits.
    safe fn warpway_worker() -> u32;

    /// Waits for the whole group, and makes its writes visible to it.
    safe fn warpway_barrier()
        = |_, services| _ = services.meet(Collective::Barrier);
    /// A block of shared memory for this call site. The arguments are constants.
    safe fn warpway_shared(bytes: usize, align: usize) -> *mut u8
        = |_, services| services.shared(Some((bytes, align)));
    /// The block that is sized at launch, aligned to 16.
    safe fn warpway_shared_dynamic() -> *mut u8
        = |_, services| services.shared(None);
    /// The value of another lane of the subgroup, or this item's own if there is no such lane.
    safe fn warpway_subgroup_shuffle(value: u32, lane: u32) -> u32
        = |_, services| services.meet(Collective::Shuffle(value, lane));
    /// A bit for each lane of the subgroup whose vote is not 0.
    safe fn warpway_subgroup_ballot(vote: u32) -> u32
        = |_, services| services.meet(Collective::Ballot(vote));

    /// Allows the kernel's float arithmetic to be reordered, fused and approximated.
    safe fn warpway_fast_math()
        = |_, _| ();
    /// Promises that no group has more items than this constant.
    safe fn warpway_group_limit(items: usize)
        = |_, _| ();
    /// Promises that every group has this size, in constants.
    safe fn warpway_group_shape(width: usize, height: usize, depth: usize)
        = |_, _| ();
    /// Whether the grid may have more items than were asked for, which must then do nothing.
    safe fn warpway_may_pad() -> bool
        = |_, _| false;
    /// Widens the bits of a `half`.
    safe fn warpway_half_to_float(bits: u16) -> f32;
    /// Rounds to the bits of a `half`.
    safe fn warpway_float_to_half(value: f32) -> u16;
    /// Adds atomically, and returns the old value.
    unsafe fn warpway_atomic_add_float(address: *mut f32, value: f32) -> f32;
    /// Adds atomically, and returns the old value.
    unsafe fn warpway_atomic_add_double(address: *mut f64, value: f64) -> f64;

    /// A word of the launcher's state; `slot` is a constant of [`crate::abi::slot`].
    safe fn warpway_state_word(slot: u32) -> u64;
    /// The same, for a word that holds an address.
    safe fn warpway_state_pointer(slot: u32) -> *mut u8;
    /// The device's copy of the static that `declaration` describes.
    unsafe fn warpway_static(declaration: *const u8) -> *mut u8
        = |_, services| {
            // SAFETY: the caller's promise.
            unsafe { services.device_static(declaration) }
        };

    /// Faults with a constant message, in which `{0}` to `{3}` stand for the words.
    unsafe fn warpway_fault(message: *const c_char, a: u64, b: u64, c: u64, d: u64) -> !;
    /// The number of the fault site that a constant describes.
    unsafe fn warpway_site(description: *const c_char) -> u32;
    /// Ends the item, after a fault has been recorded.
    unsafe fn warpway_unwind() -> !;
}
