//! Vectors and arrays as sources that give their elements away.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, needs_drop};

use super::form::{Form, walk};
use super::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use crate::borrow::sources::{Given, Home, LentMut, Raw};

/// The elements of a `Vec` or an array, by value.
#[must_use = "iterators are lazy, and do nothing unless consumed"]
pub struct IntoIter<T> {
    elements: Given<T>,
    capacity: usize,
    /// If they have a destructor, whether each has been taken. This is a leaked `Box`.
    taken: LentMut<'static, bool>,
}

impl<T: Send> IntoParallelIterator for Vec<T> {
    type Iter = IntoIter<T>;
    type Item = T;

    fn into_par_iter(self) -> IntoIter<T> {
        let taken = Box::leak(
            vec![false; if needs_drop::<T>() { self.len() } else { 0 }].into_boxed_slice(),
        );
        let mut vector = ManuallyDrop::new(self);
        let elements =
            Given(Raw { start: vector.as_mut_ptr(), len: vector.len(), home: None }, PhantomData);
        IntoIter { elements, capacity: vector.capacity(), taken: taken.into() }
    }
}

impl<T: Send, const N: usize> IntoParallelIterator for [T; N] {
    type Iter = IntoIter<T>;
    type Item = T;

    fn into_par_iter(self) -> IntoIter<T> {
        Vec::from(self).into_par_iter()
    }
}

impl<T> Drop for IntoIter<T> {
    fn drop(&mut self) {
        let (start, flags) = (self.elements.0.start.cast_mut(), &self.taken.0);
        // SAFETY: these are the parts of the `Vec` and of the `Box`, and what was not taken is still there.
        unsafe {
            let _memory = Vec::from_raw_parts(start, 0, self.capacity);
            let taken = Box::from_raw(std::ptr::slice_from_raw_parts_mut(
                flags.start.cast_mut(),
                flags.len,
            ));
            (0..taken.len())
                .filter(|&index| !taken[index])
                .for_each(|index| start.add(index).drop_in_place());
        }
    }
}

impl<T: Send> ParallelIterator for IntoIter<T> {
    type Item = T;
    type Name = Self;
    const FORM: Form = Form::SOURCE;

    #[inline]
    fn span(&self) -> usize {
        self.elements.0.len
    }

    fn homes<'s>(&'s self, _: &mut Vec<Home<'s>>) {}

    walk!();
}

impl<T: Send> IndexedParallelIterator for IntoIter<T> {
    #[inline]
    unsafe fn get(&self, index: usize) -> T {
        // SAFETY: the index lies in the span, and is given only once.
        unsafe {
            if needs_drop::<T>() {
                self.taken.0.start.add(index).cast_mut().write(true);
            }
            self.elements.0.start.add(index).read()
        }
    }
}
