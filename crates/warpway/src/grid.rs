//! The shape of a launch.

use warpway_device::abi::{GROUP_LIMIT, SHARED_LIMIT};
use warpway_image::Needs;

use crate::{Error, Result};

/// The work items of a launch, in one to three dimensions, and how they form groups.
///
/// A number or an array converts to one, as by [`Grid::items`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    items: [usize; 3],
    group: Option<[usize; 3]>,
    padding: Padding,
    has_few_shapes: bool,
    pub(crate) shared: usize,
    /// The launch itself returns its fault, so that no other thread can take it.
    pub(crate) is_awaited: bool,
    /// The address and the size of a heap that the launch has for itself.
    pub(crate) heap: Option<(u64, u64)>,
}

/// Whether a device may add items to fill the last groups. The kernel must then check its own bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Padding {
    Never,
    /// Only if the groups that divide the grid are too small to be fast, and only along x, since
    /// every kernel pays for the test.
    IfNeeded,
    Freely,
}

/// A grid as a driver runs it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    #[cfg_attr(not(has_drivers), expect(dead_code, reason = "only `cpu` cuts a group short"))]
    pub(crate) items: [u64; 3],
    pub(crate) group_size: [u64; 3],
    pub(crate) group_count: [u64; 3],
}

/// One to three extents as three.
pub const fn widen<const N: usize>(extent: [usize; N]) -> [usize; 3] {
    const { assert!(N >= 1 && N <= 3, "a grid has one to three dimensions") };
    [extent[0], if N > 1 { extent[1] } else { 1 }, if N > 2 { extent[2] } else { 1 }]
}

impl Grid {
    /// Exactly these items, in groups of a size that the device picks.
    pub fn items<const N: usize>(items: [usize; N]) -> Grid {
        Grid {
            items: widen(items),
            group: None,
            has_few_shapes: false,
            padding: Padding::Never,
            shared: 0,
            is_awaited: false,
            heap: None,
        }
    }

    /// `count` groups of `size` items.
    pub fn groups<const N: usize>(count: [usize; N], size: [usize; N]) -> Grid {
        let items = std::array::from_fn(|at| count[at].saturating_mul(size[at]));
        Grid::items::<N>(items).in_groups_of(size)
    }

    /// The same items in groups of `size`, which must divide them in each dimension.
    pub fn in_groups_of<const N: usize>(self, size: [usize; N]) -> Grid {
        Grid { group: Some(widen(size)), ..self }
    }

    /// The same, with `bytes` of shared memory behind C's `warpway_shared_dynamic`, for a
    /// [`raw`](crate::raw) launch. A `#[kernel]` sets this itself.
    pub fn with_shared_bytes(self, bytes: usize) -> Grid {
        Grid { shared: bytes, ..self }
    }

    /// The items along each dimension.
    pub(crate) fn extent(&self) -> [usize; 3] {
        self.items
    }

    /// The groups along each dimension, if their size is given.
    pub(crate) fn group_count(&self) -> Option<[usize; 3]> {
        self.group.map(|size| [0, 1, 2].map(|at| self.items[at] / size[at].max(1)))
    }

    pub(crate) fn or_in_groups_of(self, size: [usize; 3]) -> Grid {
        Grid { group: self.group.or(Some(size)), ..self }
    }

    /// The same items, with no group padded or cut short.
    pub(crate) fn exact(self) -> Grid {
        Grid { padding: Padding::Never, ..self }
    }

    pub(crate) fn padded_if_needed(self) -> Grid {
        Grid { padding: Padding::IfNeeded, ..self }
    }

    pub(crate) fn guarded<const N: usize>(items: [usize; N]) -> Grid {
        Grid { padding: Padding::Freely, ..Grid::items(items) }
    }

    /// For a launch whose output must not be read if an item faults.
    pub(crate) fn awaited(self) -> Grid {
        Grid { is_awaited: true, ..self }
    }

    /// Settles the groups for the kernel called `name`, and checks them against its `needs`.
    pub(crate) fn fit(
        self,
        name: &str,
        needs: &Needs,
        preferred: impl Fn(u64, bool) -> u64,
    ) -> Result<Geometry> {
        let (limit, shape) = (
            needs.group_limit.unwrap_or(u64::MAX),
            <[u64; 3]>::try_from(&needs.group_shape[..]).ok(),
        );
        let grid = shape.map_or(self, |it| self.or_in_groups_of(it.map(|extent| extent as usize)));
        let grid = if needs.cooperative { grid.exact() } else { grid };
        let geometry = grid.resolve(|items, guarded| preferred(items, guarded).min(limit))?;
        let (given, items) = (geometry.group_size, geometry.items_in_group());
        let shared = needs.shared.saturating_add(self.shared as u64);
        if let Some(shape) = shape.filter(|&shape| shape != given) {
            Err(Error::Invalid(format!("`{name}` is for groups of {shape:?}, not of {given:?}")))
        } else if shared > SHARED_LIMIT {
            Err(Error::Limit(format!(
                "`{name}` would have {shared} bytes of shared memory, past the limit of {SHARED_LIMIT}"
            )))
        } else if items > limit {
            Err(Error::Limit(format!(
                "a group of {items} items is past the launch bound of `{name}`, {limit}"
            )))
        } else {
            Ok(geometry)
        }
    }

    /// Where it may be padded, its groups get extents that are powers of two.
    pub(crate) fn with_few_shapes(self) -> Grid {
        Grid { has_few_shapes: true, ..self }
    }

    /// Settles the groups. `preferred` gives a good group size for a number of items.
    pub(crate) fn resolve(self, preferred: impl Fn(u64, bool) -> u64) -> Result<Geometry> {
        let items = self.items.map(|extent| extent as u64);
        let total = items.iter().try_fold(1u64, |total, &extent| total.checked_mul(extent));
        let total = total.filter(|&total| total < 1 << 63);
        let total = total.ok_or_else(|| {
            Error::Limit(format!("a grid of {items:?} items is past the limit of 2^63"))
        })?;
        let group_size = match self.group {
            Some(size) => {
                if (0..3).any(|at| size[at] == 0 || !self.items[at].is_multiple_of(size[at])) {
                    let why = format!("groups of {size:?} items do not divide a grid of {items:?}");
                    return Err(Error::Invalid(why));
                }
                size.map(|extent| extent as u64)
            }
            None => {
                let rounded =
                    [0, 1, 2].map(|at| match self.has_few_shapes && self.padding.allows(at) {
                        true => items[at].next_power_of_two(),
                        false => items[at],
                    });
                let padded = || choose_group(rounded, preferred(total, true), self.padding);
                let exact = || {
                    let room = preferred(total, false);
                    let size = choose_group(items, room, Padding::Never);
                    let is_fast =
                        4 * size[0] * size[1] >= room.min(items[0].saturating_mul(items[1]));
                    (is_fast && !self.has_few_shapes || self.padding == Padding::Never)
                        .then_some(size)
                };
                (self.padding != Padding::Freely).then(exact).flatten().unwrap_or_else(padded)
            }
        };
        let group_count = [0, 1, 2].map(|at| items[at].div_ceil(group_size[at]));
        let geometry = Geometry { items, group_size, group_count };
        if self.group.is_some() && geometry.items_in_group() > GROUP_LIMIT {
            let size = geometry.items_in_group();
            return Err(Error::Limit(format!(
                "a group of {size} items is past the limit of {GROUP_LIMIT}"
            )));
        }
        Ok(geometry)
    }
}

impl Padding {
    fn allows(self, axis: usize) -> bool {
        self == Padding::Freely || self == Padding::IfNeeded && axis == 0
    }
}

/// The largest group of at most `room` items, along x first. Where there is no `padding`, it divides `items`.
fn choose_group(items: [u64; 3], room: u64, padding: Padding) -> [u64; 3] {
    let mut room = room.max(1);
    // A third dimension has a low limit on GPUs, and gains nothing.
    [0, 1, 2].map(|at| {
        let most = if at == 2 { 1 } else { room.min(items[at]).max(1) };
        let fits = |&size: &u64| padding.allows(at) || items[at].is_multiple_of(size);
        // A row that is a whole number of vectors and half warps beats a somewhat longer one.
        let is_round = |size: &u64| {
            at == 0 && padding == Padding::Never && size.is_multiple_of(16) && 4 * size >= most
        };
        let sizes = || (1..=most).rev().filter(fits);
        let size = sizes().find(is_round).or_else(|| sizes().next()).unwrap_or(1);
        room /= size;
        size
    })
}

impl From<usize> for Grid {
    fn from(items: usize) -> Grid {
        Grid::items([items])
    }
}

impl<const N: usize> From<[usize; N]> for Grid {
    fn from(items: [usize; N]) -> Grid {
        Grid::items(items)
    }
}

impl Geometry {
    pub(crate) fn groups(&self) -> u64 {
        self.group_count.iter().product()
    }

    pub(crate) fn items_in_group(&self) -> u64 {
        self.group_size.iter().fold(1, |total, &extent| total.saturating_mul(extent))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(grid: Grid) -> ([u64; 3], [u64; 3]) {
        let geometry = grid.resolve(|_, _| 256).unwrap();
        (geometry.group_size, geometry.group_count)
    }

    #[test]
    fn an_exact_grid_gets_groups_that_divide_it() {
        assert_eq!(groups(Grid::items([1000])), ([250, 1, 1], [4, 1, 1]));
        assert_eq!(groups(Grid::items([1088, 8])), ([64, 4, 1], [17, 2, 1]));
        assert_eq!(groups(Grid::items([20, 30, 2])), ([20, 10, 1], [1, 3, 2]));
    }

    #[test]
    fn few_shapes_are_powers_of_two_where_padding_is_allowed() {
        let exact = Grid::items([100, 6]).with_few_shapes();
        assert_eq!(groups(exact).0, [100, 2, 1]);
        assert_eq!(groups(exact.padded_if_needed()), ([128, 2, 1], [1, 3, 1]));
    }

    #[test]
    fn a_grid_is_padded_only_if_no_good_group_divides_it() {
        let groups = |items: [usize; 2]| groups(Grid::items(items).padded_if_needed());
        assert_eq!(groups([1000, 1]), ([250, 1, 1], [4, 1, 1]));
        assert_eq!(groups([7, 1]), ([7, 1, 1], [1, 1, 1]));
        assert_eq!(groups([1009, 1]), ([256, 1, 1], [4, 1, 1]));
        assert_eq!(groups([1009, 3]), ([256, 1, 1], [4, 3, 1]));
    }

    #[test]
    fn a_guarded_grid_is_rounded_up() {
        assert_eq!(groups(Grid::guarded([(1 << 33) + 1])), ([256, 1, 1], [(1 << 25) + 1, 1, 1]));
    }

    #[test]
    fn groups_that_do_not_divide_are_an_error() {
        for size in [0, 256] {
            let error = Grid::items([1000]).in_groups_of([size]).resolve(|_, _| 1).unwrap_err();
            assert!(error.to_string().contains("do not divide"), "{error}");
        }
    }
}
