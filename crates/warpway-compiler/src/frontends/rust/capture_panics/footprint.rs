//! What a formatter reads of its argument, which decides whether the host can run it on a copy.
//!
//! IR has no types to say whether a value holds pointers, so this follows the formatter's own
//! accesses. Whatever it does not understand counts as holding one.

use std::collections::HashSet;

use warpway_llvm::{Layout, Opcode, Ordering, Type, Value};

use crate::analysis::addresses::{constant_offset, split};
use crate::analysis::constants::Constant;
use crate::ir;

/// A value behind some references.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    /// The thin references to follow.
    pub(crate) references: u32,
    pub(crate) content: Content,
}

#[derive(Clone, Copy)]
pub(crate) enum Content {
    /// Bytes without pointers: how many are read, unless an index decides, and their alignment.
    Plain { size: Option<u64>, align: u32 },
    /// A `&str`.
    Text,
    /// A `&dyn Debug` or `&dyn Display`.
    Dynamic,
    /// A `fmt::Arguments`.
    Message,
}

/// The formatter and the value's size, if `pointer` is the vtable of a trait with one method.
pub(crate) fn read_vtable(pointer: Value<'_>) -> Option<(Value<'_>, u64)> {
    let vtable = Constant::at(pointer).filter(|vtable| vtable.size() == 32)?;
    Some((vtable.function(24).filter(|&it| is_formatter(it))?, vtable.word(8)?))
}

pub(crate) fn is_formatter(value: Value<'_>) -> bool {
    let module = value.module();
    value.is_function()
        && !value.is_declaration()
        && value.content_type() == module.int(1).function(&[module.ptr(), module.ptr()])
}

/// The footprint of a formatter, unless it follows pointers that the host cannot rebuild.
pub(crate) fn of(formatter: Value<'_>) -> Option<Footprint> {
    // For references, only `core`'s own impls can have these names.
    let path = ir::path_of(formatter);
    let named = path.strip_prefix('<').and_then(|rest| rest.rsplit_once(" as core::fmt::"));
    let (mut ty, mut references) = (named.map_or("", |(ty, _)| ty), 0);
    while let Some(rest) = ty.strip_prefix("&mut ").or_else(|| ty.strip_prefix('&')) {
        (ty, references) = (rest, references + 1);
    }
    if named.is_some_and(|(_, method)| method.starts_with("Pointer>")) {
        (ty, references) = ("", 0);
    }
    let (references, content) = match ty {
        "str" if references > 0 => (references - 1, Content::Text),
        "dyn core::fmt::Debug" | "dyn core::fmt::Display" if references > 0 => {
            (references - 1, Content::Dynamic)
        }
        "core::fmt::Arguments" => (references, Content::Message),
        _ => {
            let mut walk = Walk {
                layout: formatter.module().layout(),
                seen: HashSet::new(),
                size: Some(0),
                align: 1,
            };
            let start = Position { depth: references, offset: Some(0), inner: Some(0) };
            walk.enter(formatter, 0, start)?;
            (references, Content::Plain { size: walk.size, align: walk.align })
        }
    };
    Some(Footprint { references, content })
}

/// Where a pointer points, relative to the value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Position {
    /// 0 within the value; 1 at a place that holds a pointer into it, and so on.
    depth: u32,
    /// The offset at that level, if it is constant.
    offset: Option<i64>,
    /// The offset within the value that the chain of pointers ends at.
    inner: Option<i64>,
}

/// In place of an inner offset: the chain ends in a local copy, whose reads need no more bytes.
const COPY: i64 = -1;

struct Walk<'m> {
    layout: Layout,
    seen: HashSet<(Value<'m>, Position)>,
    size: Option<u64>,
    align: u32,
}

impl<'m> Walk<'m> {
    fn enter(&mut self, function: Value<'m>, index: usize, position: Position) -> Option<()> {
        let parameter = *function.parameters().get(index).filter(|_| !function.is_declaration())?;
        self.follow(parameter, position)
    }

    fn follow(&mut self, pointer: Value<'m>, at: Position) -> Option<()> {
        const BUDGET: usize = 2000;
        if !self.seen.insert((pointer, at)) {
            return Some(());
        }
        (self.seen.len() < BUDGET && at.depth < 8).then_some(())?;
        pointer.users().into_iter().try_for_each(|user| match user.opcode()? {
            Opcode::GetElementPtr => {
                let step = constant_offset(&self.layout, user);
                let offset = at.offset.zip(step).map(|(offset, step)| offset + step);
                self.follow(user, Position { offset, ..at })
            }
            Opcode::Phi | Opcode::Select => self.follow(user, Position { offset: None, ..at }),
            Opcode::ICmp => Some(()),
            Opcode::Load => self.load(user, at),
            Opcode::Store if user.operand(0) == pointer => self.escape(user, at),
            // Local slots are written; the value itself must not be.
            Opcode::Store => {
                (at.inner == Some(COPY) || at.depth > 0 && pointer.is(Opcode::Alloca)).then_some(())
            }
            Opcode::Call => self.call(user, pointer, at),
            _ => None,
        })
    }

    fn load(&mut self, load: Value<'m>, at: Position) -> Option<()> {
        if at.depth > 0 {
            (at.offset == Some(0) && load.ty().is_pointer()).then_some(())?;
            let offset =
                if at.depth == 1 { at.inner.filter(|&inner| inner != COPY) } else { Some(0) };
            return self.follow(load, Position { depth: at.depth - 1, offset, inner: at.inner });
        }
        (!load.ty().any(&Type::is_pointer) && load.ordering() == Ordering::NotAtomic)
            .then_some(())?;
        if self.layout.store_size(load.ty()) >= 8 {
            self.follow_number(load)?;
        }
        if at.inner == Some(COPY) {
            return Some(());
        }
        let start = at.offset.and_then(|offset| u64::try_from(offset).ok());
        let end = start.map(|start| start + self.layout.store_size(load.ty()));
        self.size = self.size.zip(end).map(|(size, end)| size.max(end));
        if at.offset.is_some_and(|offset| offset % i64::from(load.align()) == 0) {
            self.align = self.align.max(load.align());
        }
        Some(())
    }

    /// A number as wide as an address must not become one, directly or by way of memory.
    fn follow_number(&mut self, number: Value<'m>) -> Option<()> {
        let at = Position { depth: 0, offset: None, inner: Some(COPY) };
        if !self.seen.insert((number, at)) {
            return Some(());
        }
        number.users().into_iter().try_for_each(|user| match user.opcode()? {
            Opcode::IntToPtr => None,
            Opcode::Store => {
                let (slot, _) = split(&self.layout, user.operand(1));
                slot.is(Opcode::Alloca).then(|| self.follow(slot, at))?
            }
            Opcode::Call => {
                let callee = user
                    .called_function()
                    .filter(|callee| !ir::path_of(*callee).starts_with("<core::fmt::"));
                let passed =
                    callee.map(Value::parameters).into_iter().flatten().zip(user.arguments());
                passed
                    .filter(|(_, argument)| *argument == number)
                    .try_for_each(|(it, _)| self.follow_number(it))
            }
            Opcode::Phi
            | Opcode::Select
            | Opcode::Freeze
            | Opcode::And
            | Opcode::Or
            | Opcode::Add
            | Opcode::Sub
            | Opcode::ExtractElement
            | Opcode::ExtractValue
            | Opcode::BitCast => self.follow_number(user),
            _ => Some(()),
        })
    }

    /// The pointer is stored in a local slot: beside a formatter or vtable, or alone.
    fn escape(&mut self, store: Value<'m>, at: Position) -> Option<()> {
        let (slot, offset) = split(&self.layout, store.operand(1));
        slot.is(Opcode::Alloca).then_some(())?;
        let beside: Vec<_> = (store.parent().instructions().into_iter())
            .filter(|it| {
                it.is(Opcode::Store) && split(&self.layout, it.operand(1)) == (slot, offset + 8)
            })
            .map(|it| it.operand(0))
            .collect();
        if beside.is_empty() {
            (offset == 0 && (at.depth == 0 || at.offset == Some(0))).then_some(())?;
            let inner = if at.depth == 0 && at.inner != Some(COPY) { at.offset } else { at.inner };
            return self.follow(slot, Position { depth: at.depth + 1, offset: Some(0), inner });
        }
        beside.into_iter().try_for_each(|it| {
            let formatter = if is_formatter(it) { it } else { read_vtable(it)?.0 };
            self.enter(formatter, 0, at)
        })
    }

    fn call(&mut self, call: Value<'m>, pointer: Value<'m>, at: Position) -> Option<()> {
        let (callee, arguments) = (call.called_function()?, call.arguments());
        if ["llvm.lifetime.", "llvm.assume"]
            .iter()
            .any(|harmless| callee.name().starts_with(harmless))
        {
            return Some(());
        }
        let path = ir::path_of(callee);
        let takes_dyn = path.starts_with("<core::fmt::");
        (0..arguments.len()).filter(|&index| arguments[index] == pointer).try_for_each(|index| {
            // The builders behind `#[derive(Debug)]` do nothing with a `&dyn Debug` but format it.
            match arguments.get(index + 1).filter(|_| takes_dyn).and_then(|&next| read_vtable(next))
            {
                Some((formatter, _)) => self.enter(formatter, 0, at),
                None => self.enter(callee, index, at),
            }
        })
    }
}
