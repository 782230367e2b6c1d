//! What the host passes to a stage. The stage sees the same types, with the same addresses.

use std::ops::Range;
use std::ptr::slice_from_raw_parts_mut;
use std::sync::atomic::AtomicU32;

use crate::drivers::pointer;
use crate::input::{Kind, Layout, Shape, next_slice, next_word};
use crate::raw::Argument;
use crate::{Buffer, Element};

pub(crate) trait Pass: Copy + for<'a> Shape<View<'a> = Self> {
    fn push<'a>(&'a self, arguments: &mut Vec<Argument<'a>>);
}

/// Elements that nothing writes during a stage.
pub(crate) struct In<T>(*mut [T]);

/// Elements that a stage reaches in no other way.
pub(crate) struct Out<T>(*mut [T]);

/// Words that all its items update.
pub(crate) struct Counters<T = u32>(*mut [T]);

#[derive(Clone, Copy)]
pub(crate) struct Value<T>(pub(crate) T);

macro_rules! slices {
    ($($name:ident $kind:ident),*) => {$(
        impl<T> Clone for $name<T> {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> Shape for $name<T> {
            type View<'a> = Self;
            const LAYOUT: Layout = Layout::of::<T>(Kind::$kind);

            #[inline(always)]
            unsafe fn view<'a>(words: &mut *const *mut u8) -> Self::View<'a> {
                // SAFETY: the caller's promise.
                $name(unsafe { next_slice(words) })
            }
        }

        impl<T> Pass for $name<T> {
            fn push<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
                arguments.extend([Argument::address(self.0.addr() as u64), Argument::int(self.len() as u64, 64)]);
            }
        }

        impl<T> $name<T> {
            #[inline(always)]
            pub(super) fn len(self) -> usize {
                self.0.len()
            }

            /// Where an element is, or would be.
            #[inline(always)]
            pub(super) fn place(self, index: usize) -> *mut T {
                self.0.cast::<T>().wrapping_add(index)
            }
        }
    )*};
}
slices!(In Read, Out Write, Counters Atomic);

impl<T> In<T> {
    pub(super) fn none() -> In<T> {
        Out::none().read()
    }

    pub(super) fn address(self) -> u64 {
        self.0.addr() as u64
    }

    pub(super) fn part(self, range: Range<usize>) -> In<T> {
        Out(self.0).part(range).read()
    }

    /// # Safety
    ///
    /// That element must have been written.
    #[inline(always)]
    pub(super) unsafe fn get(self, index: usize) -> T
    where
        T: Copy,
    {
        // SAFETY: the caller's promise.
        unsafe { *self.0.cast::<T>().add(index) }
    }
}

impl<T> Out<T> {
    pub(super) fn at(address: u64, len: usize) -> Out<T> {
        Out(slice_from_raw_parts_mut(pointer(address).cast(), len))
    }

    /// All of a buffer that the algorithm has just allocated.
    pub(super) fn of(buffer: &Buffer<T>) -> Out<T>
    where
        T: Element,
    {
        Out::at(buffer.device_ptr(), buffer.len())
    }

    #[inline(always)]
    pub(super) fn none() -> Out<T> {
        Out(slice_from_raw_parts_mut(std::ptr::dangling_mut(), 0))
    }

    /// The same elements, for a later stage to read.
    #[inline(always)]
    pub(super) fn read(self) -> In<T> {
        In(self.0)
    }

    pub(super) fn part(self, range: Range<usize>) -> Out<T> {
        assert!(
            range.start <= range.end && range.end <= self.len(),
            "a part lies within the whole"
        );
        Out(slice_from_raw_parts_mut(self.place(range.start), range.len()))
    }

    /// # Safety
    ///
    /// There must be such an element, which no other item uses.
    #[inline(always)]
    pub(super) unsafe fn set(self, index: usize, value: T)
    where
        T: Copy,
    {
        // SAFETY: the caller's promise.
        unsafe { *self.0.cast::<T>().add(index) = value };
    }
}

impl Counters {
    pub(super) fn of(words: Out<u32>) -> Counters {
        Counters(words.0)
    }

    /// # Safety
    ///
    /// There must be such a word.
    #[inline(always)]
    pub(super) unsafe fn get<'a>(self, index: usize) -> &'a AtomicU32 {
        // SAFETY: the caller's promise.
        unsafe { &*self.place(index).cast() }
    }
}

impl<T: Copy> Shape for Value<T> {
    type View<'a> = Self;
    const LAYOUT: Layout = Layout::of::<T>(Kind::Value);

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> Self::View<'a> {
        // SAFETY: the word is the address of the value.
        Value(unsafe { *next_word(words).cast() })
    }
}

impl<T: Copy> Pass for Value<T> {
    fn push<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
        arguments.push(Argument::bytes_of(&self.0));
    }
}

macro_rules! tuples {
    ($(($($name:ident)*))*) => {$(
        #[allow(non_snake_case, unused_variables)]
        impl<$($name: Pass),*> Pass for ($($name,)*) {
            fn push<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
                let ($($name,)*) = self;
                $($name.push(arguments);)*
            }
        }
    )*};
}
tuples!(() (A B) (A B C) (A B C D) (A B C D E) (A B C D E F));

/// The indices of a piece, when `len` of them are cut into pieces of `size`.
#[inline(always)]
pub(super) fn piece_of(len: usize, size: usize, piece: usize) -> Range<usize> {
    let start = piece.wrapping_mul(size);
    start..len.min(start.wrapping_add(size))
}
