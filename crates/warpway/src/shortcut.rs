//! A launch, as the premise of a kernel's shortcut asks about it.

use std::mem::MaybeUninit;

use crate::grid::Geometry;
use crate::raw::{Argument, Value};

pub(crate) struct Facts<'a> {
    pub(crate) geometry: &'a Geometry,
    pub(crate) arguments: &'a [Argument<'a>],
}

impl warpway_image::Facts for Facts<'_> {
    fn argument(&self, number: u32, offset: u32, size: u32) -> Option<u64> {
        let mut sized = self.arguments.iter().filter(|it| !matches!(it.value, Value::Bytes(_, 0)));
        let (argument, offset, size) =
            (sized.nth(number as usize)?, offset as usize, size as usize);
        let (start, length) = match &argument.value {
            Value::Word(word, _) => ((&raw const *word).cast::<u8>(), 8),
            &Value::Bytes(start, length) => (start, length),
        };
        let mut number = MaybeUninit::new(0u64);
        // SAFETY: the argument borrows `length` bytes, and no more than a word is copied. They may be
        // padding, but for all the compiler knows the assembly has written them.
        (size <= 8 && offset + size <= length).then(|| unsafe {
            start.add(offset).copy_to_nonoverlapping(number.as_mut_ptr().cast(), size);
            #[cfg(has_drivers)]
            std::arch::asm!("/* {} */", in(reg) number.as_mut_ptr(), options(nostack, preserves_flags));
            number.assume_init()
        })
    }

    fn group_size(&self, dimension: u32) -> Option<u64> {
        self.geometry.group_size.get(dimension as usize).copied()
    }

    fn group_count(&self, dimension: u32) -> Option<u64> {
        self.geometry.group_count.get(dimension as usize).copied()
    }
}
