//! What the launcher knows of a chain of adaptors from its type, and what its links have in common.
//!
//! A chain has a *span* of indices, and can walk any of them in any order. A work item walks one index, or a
//! *run* of them.

/// How many items a chain gives for an index, or if it folds, for a run.
#[derive(Clone, Copy)]
pub(super) enum Yield {
    One,
    AtMostOne,
    Any,
}

/// No other crate can make one, and so none can implement `ParallelIterator`.
#[derive(Clone, Copy)]
pub struct Form {
    pub(super) yields: Yield,
    /// If it folds, the most runs to make of it. Otherwise 0.
    pub(super) folds: usize,
    /// Whether walking it may do more than make items.
    pub(super) has_effects: bool,
}

/// Enough to fill a GPU, and few enough for the host to combine their results.
pub(super) const MOST_RUNS: usize = 1 << 16;

impl Form {
    pub(super) const SOURCE: Form = Form { yields: Yield::One, folds: 0, has_effects: false };

    /// With a closure, which gives `yields` for each item.
    pub(super) const fn then(self, yields: Yield) -> Form {
        let yields = if yields as u8 > self.yields as u8 { yields } else { self.yields };
        Form { yields, has_effects: true, ..self }
    }

    pub(crate) const fn has_effects(self) -> bool {
        self.has_effects
    }

    /// Whether no index gives several items, and no item is made of several indices.
    pub(crate) const fn has_one_item_at_most(self) -> bool {
        self.folds == 0 && !matches!(self.yields, Yield::Any)
    }

    /// Folded into a `T`. A large one, or one with a destructor, is slow to make and to combine.
    pub(super) const fn folded<T>(self) -> Form {
        let most = match size_of::<T>() {
            _ if std::mem::needs_drop::<T>() => 128,
            ..=32 => MOST_RUNS,
            size @ ..4096 => (256 << 10) / size,
            _ => 64,
        };
        let folds = if self.folds != 0 && self.folds < most { self.folds } else { most };
        Form { yields: Yield::One, folds, has_effects: true }
    }
}

/// The hidden methods of an adaptor that only passes them on to its `base`.
macro_rules! forward {
    (span) => {
        #[inline]
        fn span(&self) -> usize {
            self.base.span()
        }

        forward!();
    };
    () => {
        fn homes<'s>(&'s self, homes: &mut Vec<$crate::borrow::sources::Home<'s>>) {
            self.base.homes(homes);
        }

        #[inline]
        unsafe fn walk_skipped(&self) {
            // SAFETY: the caller's promise.
            unsafe { self.base.walk_skipped() }
        }
    };
}
pub(super) use forward;

/// Defines `walk`, with these names for its parameters.
macro_rules! walk {
    (|$this:ident, $indices:ident, $state:ident, $step:ident| $body:expr) => {
        #[inline]
        #[allow(unused_mut)]
        unsafe fn walk<State>(
            &$this,
            mut $indices: impl Iterator<Item = usize>,
            $state: State,
            mut $step: impl FnMut(State, Self::Item) -> std::ops::ControlFlow<State, State>,
        ) -> std::ops::ControlFlow<State, State> {
            // SAFETY: each index is passed on once, as the caller has given it.
            unsafe { $body }
        }
    };
    // For an indexed iterator.
    () => {
        walk!(|self, indices, state, step| {
            let mut state = state;
            for index in indices {
                state = step(state, self.get(index))?;
            }
            std::ops::ControlFlow::Continue(state)
        });
    };
}
pub(super) use walk;

/// The state that a walk has ended with.
#[inline(always)]
pub(crate) fn ended<T>(walk: std::ops::ControlFlow<T, T>) -> T {
    let (std::ops::ControlFlow::Break(state) | std::ops::ControlFlow::Continue(state)) = walk;
    state
}
