//! Follows a plan through the host's memory, to find all that a closure reaches.

use std::collections::HashSet;
use std::ops::Range;

use warpway_device::abi::source;
use warpway_image::plan::{Field, Part, Plan, Pointer};

/// The control bytes that a hash table has past its last bucket.
const TABLE_GROUP: usize = 16;
/// The bytes that could be copied in the time that it takes to follow and move one pointer.
const POINTER_COST: usize = 1024;

/// What lies in a value. Each has its own address first.
pub(super) enum Found {
    /// With the number of its elements.
    Pointer(usize, Pointer, usize),
    /// With its size.
    Atomic(usize, usize),
    /// With the layout of its entries, and its number of buckets less one.
    Table(usize, u32, usize),
}

pub(super) fn at(address: usize) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(address)
}

/// # Safety
///
/// A pointer or a length must lie at `address`.
pub(super) unsafe fn word(address: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { at(address).cast::<*mut u8>().read_unaligned() }.expose_provenance()
}

/// Tells `found` what lies in a value, without following its pointers.
///
/// # Safety
///
/// A value that has these `fields` must lie at `base`.
pub(super) unsafe fn visit(
    plan: &Plan,
    fields: &[Field],
    base: usize,
    found: &mut dyn FnMut(Found),
) {
    for field in fields {
        let place = base + field.offset as usize;
        // SAFETY: the caller's promise. Only the variant that the tag names is looked at.
        unsafe {
            match &field.part {
                &Part::Pointer(pointer) => {
                    let count = pointer.length.map_or(1, |offset| word(base + offset as usize));
                    found(Found::Pointer(place, pointer, count));
                }
                &Part::Atomic(size) => found(Found::Atomic(place, size as usize)),
                &Part::Table(entry, mask) => {
                    found(Found::Table(place, entry, word(base + mask as usize)))
                }
                &Part::Array(element, count) => {
                    let layout = plan.layout(element);
                    (0..count).for_each(|index| {
                        visit(plan, &layout.fields, place + (index * layout.size) as usize, found)
                    });
                }
                Part::Tag(size, variants) => {
                    let tag = std::slice::from_raw_parts(at(place), *size as usize);
                    let named =
                        variants.iter().find(|it| it.tag.is_some_and(|own| own.starts_with(tag)));
                    if let Some(variant) =
                        named.or_else(|| variants.iter().find(|it| it.tag.is_none()))
                    {
                        visit(plan, &variant.fields, base, found);
                    }
                }
            }
        }
    }
}

/// Host memory, by its addresses.
#[derive(Default)]
pub(super) struct Reach {
    /// All of it, each range with its alignment. They may overlap, and may be empty.
    pub(super) spans: Vec<(Range<usize>, usize)>,
    /// Where the pointers to those lie, the closure's own included.
    pub(super) pointers: Vec<usize>,
    /// What a kernel may write.
    pub(super) exclusive: Vec<Range<usize>>,
    /// Runs of atomics, each with the size of one.
    pub(super) atomics: Vec<(Range<usize>, usize)>,
    /// In bytes that are copied.
    cost: usize,
}

impl Reach {
    /// All that the closure at `root` reaches, unless lending it would cost more than `limit` bytes do.
    ///
    /// # Safety
    ///
    /// The plan must describe the closure.
    pub(super) unsafe fn of(plan: &Plan, root: usize, limit: usize) -> Option<Reach> {
        // Runs of values that have yet to be looked at: an address, a layout and a count.
        let (mut reach, mut seen, mut pending) =
            (Reach::default(), HashSet::new(), vec![(root, 0, 1)]);
        while let Some((start, layout, count)) = pending.pop() {
            let mut follow = |run: (usize, u32, usize)| {
                if !plan.layout(run.1).fields.is_empty() && seen.insert(run) {
                    pending.push(run);
                }
            };
            let layout = plan.layout(layout);
            for value in (0..count).map(|index| start + index * layout.size as usize) {
                // SAFETY: the caller's promise, and Rust's that a reference leads to values of its type.
                unsafe {
                    visit(plan, &layout.fields, value, &mut |found| {
                        reach.add(plan, found, &mut follow)
                    })
                };
                (reach.cost <= limit).then_some(())?;
            }
        }
        Some(reach)
    }

    unsafe fn add(
        &mut self,
        plan: &Plan,
        found: Found,
        follow: &mut impl FnMut((usize, u32, usize)),
    ) {
        // SAFETY: `visit` has found these where they are.
        unsafe {
            match found {
                Found::Pointer(place, pointer, _)
                    if pointer.is_source && word(place + source::HOME as usize) != 0 => {}
                Found::Pointer(place, pointer, count) => {
                    let (start, layout) = (word(place), plan.layout(pointer.target));
                    let first = start + pointer.header as usize;
                    let span = start..first + count * layout.size as usize;
                    if pointer.is_exclusive {
                        self.exclusive.push(span.clone());
                        self.cost = self.cost.saturating_add(span.len());
                    }
                    self.add_span(place, span, layout.align);
                    follow((first, pointer.target, count));
                }
                Found::Table(place, entry, mask) => {
                    let (control, layout) = (word(place), plan.layout(entry));
                    // An empty table has only a group of control bytes.
                    let (buckets, size) =
                        (if mask == 0 { 0 } else { mask + 1 }, layout.size as usize);
                    self.add_span(
                        place,
                        control - buckets * size..control + buckets + TABLE_GROUP,
                        layout.align,
                    );
                    let full = (0..buckets).filter(|bucket| at(control + bucket).read() < 0x80);
                    full.for_each(|bucket| follow((control - (bucket + 1) * size, entry, 1)));
                }
                Found::Atomic(place, size) => match self.atomics.last_mut() {
                    Some((run, each)) if run.end == place && *each == size => run.end += size,
                    _ => self.atomics.push((place..place + size, size)),
                },
            }
        }
    }

    fn add_span(&mut self, pointer: usize, span: Range<usize>, align: u64) {
        self.cost = self.cost.saturating_add(span.len() + POINTER_COST);
        self.pointers.push(pointer);
        self.spans.push((span, align as usize));
    }
}
