//! Rayon's parallel loops, on a device. Write `use warpway::prelude::*` in place of `use rayon::prelude::*`.
//!
//! ```
//! use warpway::prelude::*;
//!
//! let words = vec!["warp".to_owned(), "and".to_owned(), "weft".to_owned()];
//! let letter = 'w';
//! let count = words.par_iter().filter(|word| word.starts_with(letter)).count();
//! assert_eq!(count, 2);
//! ```

pub use crate::iter::{
    FromParallelIterator, IndexedParallelIterator, IntoParallelIterator, IntoParallelRefIterator,
    IntoParallelRefMutIterator, ParallelExtend, ParallelIterator, ParallelSlice, ParallelSliceMut,
};
