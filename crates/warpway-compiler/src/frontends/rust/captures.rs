//! Describes what a closure captures, and what a loop returns, as a plan for the launcher. What no plan
//! can take to a device is refused, by the path of the field.
//!
//! No trait bound can see inside a closure, but debug information can. The host's code and the kernel
//! come from one run of rustc, so the two agree on every type.

use std::collections::{HashMap, VecDeque};

use warpway_image::plan::{Field, Layout, Part, Plan, Pointer, Variant};
use warpway_llvm::{DebugKind, Value};

use super::rust_types::{self, Holder, Known, Ownership};
use super::source_type::SourceType;
use crate::analysis::graph::{mentioned, reachable_from};
use crate::{Code, Diagnostic, Error, Frame, Location, Owner, Result};

/// What a kernel may do with a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Access {
    /// Read it. It lies in the closure itself, of which items may get copies.
    Captured,
    /// Read it, and update its atomics.
    Shared,
    /// Change it, or replace it with another.
    Exclusive,
    /// Anything, and then drop it: it is an item, or a result.
    Owned,
}

/// The way to a value, for a refusal.
#[derive(Clone)]
struct Path {
    /// What starts the sentence.
    subject: &'static str,
    fields: Vec<String>,
    /// The outermost type of `std` on the way, whose own fields mean nothing to the user.
    container: Option<String>,
}

#[derive(Default)]
struct Planner<'m> {
    layouts: Vec<Layout>,
    places: HashMap<(SourceType<'m>, Access), u32>,
    /// The types that have a place, but no layout yet.
    pending: VecDeque<(u32, SourceType<'m>, Access, Path)>,
    /// Each with its help.
    problems: Vec<(String, &'static str)>,
}

/// The plan and the problems of the kernel called `name`, whose entry is generic over its `Captures` and
/// its `Results`.
pub(super) fn describe(entry: Value<'_>, name: &str) -> Result<(Plan, Vec<Diagnostic>)> {
    let (arguments, mut planner) = (entry.type_arguments(), Planner::default());
    let mut start = |parameter: &str, access, subject| {
        // To see no field in a struct that has a size is to misread the debug information.
        let is_whole = |ty: SourceType<'_>| {
            ty.kind() != DebugKind::Struct || ty.size() == 0 || !ty.members().is_empty()
        };
        let found = arguments.iter().find(|(own, _)| own == parameter);
        let found = found.map(|it| SourceType::from(it.1)).filter(|&ty| is_whole(ty));
        let lack =
            || Error::Internal(format!("`{name}` has no debug information for its `{parameter}`"));
        let path = Path { subject, fields: Vec::new(), container: None };
        Ok::<_, Error>(planner.place(found.ok_or_else(lack)?, access, path))
    };
    start("Captures", Access::Captured, "the kernel captures")?;
    let results = start("Results", Access::Owned, "the loop's results hold")?;
    while let Some((place, ty, access, path)) = planner.pending.pop_front() {
        planner.layouts[place as usize].fields = planner.fields(ty, 0, access, &path);
    }
    let Planner { layouts, mut problems, .. } = planner;
    let results = Some(results).filter(|&place| !layouts[place as usize].fields.is_empty());
    problems.dedup();
    let explain = |(message, help): (String, &str)| {
        Diagnostic::new(Code::HostPointer, message, help.into(), Vec::from_iter(definition(entry)))
    };
    Ok((Plan { layouts, results, ..Plan::default() }, problems.into_iter().map(explain).collect()))
}

impl<'m> Planner<'m> {
    /// Where the layout of a type is, or will be.
    fn place(&mut self, ty: SourceType<'m>, access: Access, path: Path) -> u32 {
        *self.places.entry((ty, access)).or_insert_with(|| {
            let place = self.layouts.len() as u32;
            self.layouts.push(Layout { size: ty.size(), align: align(ty), fields: Vec::new() });
            self.pending.push_back((place, ty, access, path));
            place
        })
    }

    fn refuse(
        &mut self,
        ty: SourceType<'m>,
        path: &Path,
        what: &str,
        help: &'static str,
    ) -> Vec<Field> {
        let field = match path.fields.is_empty() {
            true => String::new(),
            false => format!(" `{}`,", path.fields.join(".")),
        };
        let thing = match &path.container {
            Some(container) => format!("a `{container}` with {what} in it"),
            None => format!("{what} of type `{}`", ty.name()),
        };
        self.problems.push((format!("{}{field} {thing}", path.subject), help));
        Vec::new()
    }

    /// The fields of a `ty` that lies at `offset`.
    fn fields(
        &mut self,
        ty: SourceType<'m>,
        offset: u64,
        access: Access,
        path: &Path,
    ) -> Vec<Field> {
        if ty.size() == 0 {
            return Vec::new();
        }
        match (rust_types::recognize(ty), ty.kind()) {
            (Some(Known::Refused(what, help)), _) => self.refuse(ty, path, what, help),
            (Some(Known::Holder(holder)), _) => self.holder(ty, holder, offset, access, path),
            (Some(Known::Atomic), _) => match access {
                Access::Shared => vec![Field { offset, part: Part::Atomic(ty.size()) }],
                Access::Captured => self.refuse(
                    ty,
                    path,
                    "an atomic",
                    "borrow it: leave out `move`, or move a reference to it",
                ),
                Access::Exclusive | Access::Owned => Vec::new(),
            },
            (Some(Known::MaybeDropped), _) | (_, DebugKind::Union) => {
                match self.members(ty, offset, access, path).is_empty() {
                    true => Vec::new(),
                    false => self.refuse(
                        ty,
                        path,
                        "a pointer or an atomic that may not be there",
                        "use an enum, or borrow what it holds",
                    ),
                }
            }
            (_, DebugKind::Scalar) => Vec::new(),
            (_, DebugKind::Struct) => self.members(ty, offset, access, path),
            (_, DebugKind::Array) if ty.base().is_some_and(|element| element.size() > 0) => {
                let element = ty.base().expect("the guard has found it");
                let (size, fields) = (element.size(), self.fields(element, 0, access, path));
                if fields.is_empty() {
                    return fields;
                }
                self.layouts.push(Layout { size, align: align(element), fields });
                vec![Field {
                    offset,
                    part: Part::Array(self.layouts.len() as u32 - 1, ty.size() / size),
                }]
            }
            _ => self.refuse(
                ty,
                path,
                "a value that Warpway cannot see into",
                "pass its data in another type",
            ),
        }
    }

    fn members(
        &mut self,
        ty: SourceType<'m>,
        offset: u64,
        access: Access,
        path: &Path,
    ) -> Vec<Field> {
        let of_member = |member: SourceType<'m>| match (member.kind(), member.base()) {
            (DebugKind::Variants, _) => self.variants(member, offset, access, path),
            (_, Some(inner)) if member.size() > 0 => {
                self.fields(inner, offset + member.offset(), access, &path.enter(ty, member))
            }
            _ => Vec::new(),
        };
        ty.members().into_iter().flat_map(of_member).collect()
    }

    fn variants(
        &mut self,
        all: SourceType<'m>,
        offset: u64,
        access: Access,
        path: &Path,
    ) -> Vec<Field> {
        let describe = |variant: SourceType<'m>| Variant {
            tag: variant.discriminant().map(u128::to_le_bytes),
            fields: variant
                .base()
                .map(|ty| self.members(ty, offset, access, path))
                .unwrap_or_default(),
        };
        // Rustc can give a variant that has no values a tag which is a value of another.
        let possible = all.members().into_iter().filter(|&it| !rust_types::has_no_values(it));
        let mut variants = Vec::from_iter(possible.map(describe));
        variants.retain(|variant| variant.tag.is_some() || !variant.fields.is_empty());
        match all.discriminator().filter(|_| variants.iter().any(|it| !it.fields.is_empty())) {
            Some(tag) => {
                vec![Field { offset: offset + tag.offset(), part: Part::Tag(tag.size(), variants) }]
            }
            // Without a tag, only one variant can have fields.
            None => variants.into_iter().flat_map(|variant| variant.fields).collect(),
        }
    }

    /// The field of a type that leads to elements elsewhere.
    fn holder(
        &mut self,
        ty: SourceType<'m>,
        holder: Holder<'m>,
        offset: u64,
        access: Access,
        path: &Path,
    ) -> Vec<Field> {
        let target = match (access, holder.ownership) {
            (Access::Exclusive | Access::Owned, Ownership::Source(_)) => {
                let help = "make the inner iterator within the closure, from a slice";
                return self.refuse(ty, path, "the source of a parallel iterator", help);
            }
            (_, Ownership::Source(source)) => {
                [Access::Shared, Access::Exclusive, Access::Owned][source]
            }
            (Access::Exclusive, _) => {
                let help = "a kernel cannot free, grow or replace what it borrows; change flat data, as `par_chunks_mut` does with the rows of one `Vec`";
                return self.refuse(ty, path, "behind `&mut` a pointer", help);
            }
            (Access::Owned, Ownership::Heap) => {
                let help = "a device has a heap of its own; borrow items with `par_iter`, and return plain data or references";
                return self.refuse(ty, path, "an owner of heap memory", help);
            }
            (Access::Owned, Ownership::Exclusive) => Access::Exclusive,
            _ => Access::Shared,
        };
        let is_source = matches!(holder.ownership, Ownership::Source(_));
        let mut path = Path { container: None, ..path.clone() };
        if is_source {
            (path.subject, path.fields) = ("the loop's items hold", Vec::new());
        }
        let (place, length) =
            (self.place(holder.element, target, path), holder.length.map(|it| offset + it));
        let part = match length {
            Some(mask) if holder.is_table => Part::Table(place, mask),
            _ => {
                let (header, is_exclusive) = (holder.header, target == Access::Exclusive);
                Part::Pointer(Pointer { target: place, length, header, is_exclusive, is_source })
            }
        };
        vec![Field { offset: offset + holder.address, part }]
    }
}

impl Path {
    /// The path of a member of `ty`.
    fn enter(&self, ty: SourceType<'_>, member: SourceType<'_>) -> Path {
        let (mut path, scope) = (self.clone(), ty.scope());
        let is_closure = ty.name().starts_with("{closure");
        match scope.split("::").next().unwrap_or_default() {
            // The launcher's own types hold the user's closures.
            "warpway" if path.fields.is_empty() => {}
            _ if path.container.is_some() => {}
            _ if rust_types::is_transparent(&scope) => {}
            "core" | "alloc" | "std" if !is_closure => path.container = Some(ty.name()),
            // A closure calls the `scene.tree` that it borrows `_ref__scene__tree`, and `.0` is `__0`.
            _ => path.fields.push(
                member
                    .name()
                    .trim_start_matches("_ref__")
                    .trim_start_matches("__")
                    .replace("__", "."),
            ),
        }
        path
    }
}

fn align(ty: SourceType<'_>) -> u64 {
    match (ty.align(), ty.base()) {
        (0, Some(element)) if ty.kind() == DebugKind::Array => align(element),
        (0, _) => ty.size().next_power_of_two(),
        (align, _) => align,
    }
}

/// Where the user's closure starts: the first code that the entry reaches outside the launcher.
pub(super) fn definition(entry: Value<'_>) -> Option<Frame> {
    let is_theirs = |at: &Location| at.line != 0 && at.owner() < Owner::Std;
    let mut found = None;
    reachable_from([entry], |symbol| {
        if found.is_none() && symbol.is_function() {
            let frames = symbol.instructions().into_iter().filter_map(|it| it.frames().pop());
            // That is the one other crate that the launcher's own code calls in a kernel.
            let mut frames = frames.map(Frame::from).filter(|it| !it.function.contains("typeid::"));
            found = frames.find(|it| it.location.as_ref().is_some_and(is_theirs));
        }
        if found.is_none() { mentioned(symbol) } else { Vec::new() }
    });
    found
}
