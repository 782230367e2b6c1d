//! What a parallel iterator can be collected into.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::iter::once;
use std::ops::ControlFlow::Continue;

use super::form::{Form, Yield, ended, walk};
use super::{IntoParallelIterator, ParallelIterator, place, run};
use crate::borrow::sources::{Home, LentMut};
use crate::{Buffer, Destination, Element};

/// What [`ParallelIterator::collect`] can make.
pub trait FromParallelIterator<T: Send> {
    /// Makes it of the items, in their order.
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(par_iter: I) -> Self;
}

/// What the items of a parallel iterator can be added to.
pub trait ParallelExtend<T: Send> {
    /// Adds them, in their order.
    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, par_iter: I);
}

impl<T: Send> FromParallelIterator<T> for Vec<T> {
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(par_iter: I) -> Vec<T> {
        run::to_vec(par_iter.into_par_iter(), None)
    }
}

impl<T: Send> ParallelExtend<T> for Vec<T> {
    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, par_iter: I) {
        run::extend(par_iter.into_par_iter(), self, None);
    }
}

/// The host builds these from a vector of the items.
macro_rules! by_the_host {
    ($([$($generic:tt)*] $item:ty => $collection:ty;)*) => {$(
        impl<$($generic)*> FromParallelIterator<$item> for $collection {
            fn from_par_iter<I: IntoParallelIterator<Item = $item>>(par_iter: I) -> Self {
                Vec::from_par_iter(par_iter).into_iter().collect()
            }
        }
    )*};
}

by_the_host! {
    [] () => ();
    [] char => String;
    ['a] &'a char => String;
    ['a] &'a str => String;
    [T: Send] T => Box<[T]>;
    [T: Send] T => std::sync::Arc<[T]>;
    [T: Send] T => VecDeque<T>;
    [T: Send + Ord] T => BinaryHeap<T>;
    [T: Send + Ord] T => BTreeSet<T>;
    [K: Send + Ord, V: Send] (K, V) => BTreeMap<K, V>;
    [T: Send + Eq + Hash, S: BuildHasher + Default + Send] T => HashSet<T, S>;
    [K: Send + Eq + Hash, V: Send, S: BuildHasher + Default + Send] (K, V) => HashMap<K, V, S>;
}

/// It stops soon after the first `None`.
impl<T: Send, C: FromParallelIterator<T> + FromIterator<T>> FromParallelIterator<Option<T>>
    for Option<C>
{
    fn from_par_iter<I: IntoParallelIterator<Item = Option<T>>>(par_iter: I) -> Option<C> {
        run::to_vec(par_iter.into_par_iter(), Some(Option::is_none)).into_iter().collect()
    }
}

/// It gives the first error, and stops soon after that.
impl<T: Send, E: Send, C: FromParallelIterator<T> + FromIterator<T>>
    FromParallelIterator<Result<T, E>> for Result<C, E>
{
    fn from_par_iter<I: IntoParallelIterator<Item = Result<T, E>>>(par_iter: I) -> Result<C, E> {
        run::to_vec(par_iter.into_par_iter(), Some(Result::is_err)).into_iter().collect()
    }
}

/// The buffer is on the device of the loop. Unless there is a `flat_map_iter` or a `fold`, they never leave that.
impl<T: Element> FromParallelIterator<T> for Buffer<T> {
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(par_iter: I) -> Buffer<T> {
        let items = par_iter.into_par_iter();
        let device =
            place::device_of(&place::homes_of(&items)).unwrap_or_else(|error| place::raise(error));
        let made = if const { matches!(I::Iter::FORM, Form { yields: Yield::One, folds: 0, .. }) } {
            device.allocate(items.span()).map(|mut buffer| {
                run::for_each(Store { base: items, out: buffer.as_slice_mut().into() });
                buffer
            })
        } else if const { I::Iter::FORM.has_one_item_at_most() } {
            device.filter_items::<<I::Iter as ParallelIterator>::Name, _>(items, |_| true)
        } else {
            device.upload_vec(run::to_vec(items, None))
        };
        made.unwrap_or_else(|error| place::raise(error))
    }
}

/// Writes the one item of each index to the element of that index.
struct Store<'a, I: ParallelIterator> {
    base: I,
    out: LentMut<'a, I::Item>,
}

impl<I: ParallelIterator> ParallelIterator for Store<'_, I> {
    type Item = ();
    type Name = I::Name;
    const FORM: Form = I::FORM;

    fn span(&self) -> usize {
        self.out.0.len
    }

    fn homes<'s>(&'s self, homes: &mut Vec<Home<'s>>) {
        self.base.homes(homes);
        self.out.0.add_home(homes);
    }

    unsafe fn walk_skipped(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.base.walk_skipped() }
    }

    walk!(|self, indices, state, step| {
        for index in indices {
            let write = |(), item| {
                self.out.0.start.add(index).cast_mut().write(item);
                Continue(())
            };
            ended(self.base.walk(once(index), (), write));
        }
        step(state, ())
    });
}
