//! What the radix sorts of the CPU and of GPUs share.
//!
//! A key is worked out again whenever it is needed, unless somebody could tell. Then the first stage stores the
//! keys, and they move with their elements.

use super::{Keyed, radix_on_cpu, radix_on_gpu};
use crate::algorithms::pass::Out;
use crate::algorithms::work::{Job, Loaned, Work};
use crate::{Element, Result};

/// The values of a digit.
pub(super) const DIGITS: usize = 256;

pub(super) trait Radix: Job {
    type Element: Element;
    type Key: Element;

    fn key(&self, element: &Self::Element) -> Self::Key;

    /// The key of an element of a side.
    ///
    /// # Safety
    ///
    /// It must have been written.
    #[inline(always)]
    unsafe fn key_at(&self, (elements, keys): Side<Self>, index: usize) -> Self::Key {
        // SAFETY: the caller's promise.
        unsafe {
            if keys.len() > 0 { keys.read().get(index) } else { self.key(&*elements.place(index)) }
        }
    }

    /// The same for the first stage, which stores it if there is room.
    ///
    /// # Safety
    ///
    /// The element must have been written, and be this item's.
    #[inline(always)]
    unsafe fn new_key_at(&self, (elements, keys): Side<Self>, index: usize) -> Self::Key {
        // SAFETY: the caller's promise.
        unsafe {
            let key = self.key(&*elements.place(index));
            if keys.len() > 0 {
                keys.set(index, key);
            }
            key
        }
    }
}

impl<T: Element, K: Element, F: Fn(&T) -> K> Radix for Keyed<T, F> {
    type Element = T;
    type Key = K;

    #[inline(always)]
    fn key(&self, element: &T) -> K {
        (self.key)(element)
    }
}

/// Elements, and their keys if those are stored.
pub(super) type Side<J> = (Out<<J as Radix>::Element>, Out<<J as Radix>::Key>);

/// Sorts `values`, without a wait. `is_own_key` says that each element is its key.
///
/// # Safety
///
/// They must be values.
pub(super) unsafe fn sort<J: Radix>(
    work: &mut Work<'_>,
    values: Out<J::Element>,
    job: &J,
    is_own_key: bool,
) -> Result<()> {
    let (len, mut loaned) = (values.len(), Loaned::new(job));
    if len == 0 {
        return Ok(());
    }
    let may_repeat = is_own_key
        || match work.is_cpu() {
            true => work.may_repeat::<radix_on_cpu::Survey, J>()?,
            false => work.may_repeat::<radix_on_gpu::Count, J>()?,
        };
    let keys = if may_repeat { 0 } else { len };
    let sides = [(values, work.temporary(keys)?), (work.temporary(len)?, work.temporary(keys)?)];
    // SAFETY: the caller's promise.
    unsafe {
        match work.is_cpu() {
            true => radix_on_cpu::sort(work, &mut loaned, sides, is_own_key)?,
            false => radix_on_gpu::sort(work, &mut loaned, sides)?,
        }
    }
    loaned.finish()
}
