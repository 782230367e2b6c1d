//! Works out what a panic's arguments are, and how the host can get each.

use warpway_device::abi::Fault;
use warpway_llvm::{Builder, Layout, Opcode, Type, Value};

use super::footprint::{self, Content, is_formatter, read_vtable};
use super::{is_panic, runs_on_host};
use crate::analysis::addresses::{origins, slot_size, split};
use crate::analysis::constants::Constant;
use crate::analysis::graph::symbols_in;
use crate::frontends::rust::rust_std::ARGUMENT;
use crate::ir;

/// How the host gets an argument.
pub(super) enum Recipe<'m> {
    /// It is the same there.
    Constant(Value<'m>),
    /// A number, recorded as one or two words.
    Number(Value<'m>),
    /// The address of a copy of plain bytes.
    Bytes { address: Value<'m>, size: u64, align: u32 },
    /// The address of a `&str`, whose text is recorded.
    Text { start: Value<'m>, length: Value<'m> },
    /// The address of these, 8 bytes apart.
    Fields(Vec<Recipe<'m>>),
    /// The address of a message's arguments.
    Arguments(Vec<Argument<'m>>),
}

pub(super) enum Argument<'m> {
    /// Two words that the host rebuilds, and the first as it is on the device if it is a count.
    Host { fields: [Recipe<'m>; 2], is_count: bool },
    /// A value that holds pointers, and its formatter. The device records the text that they give.
    Device(Value<'m>, Value<'m>),
}

/// How to move one call.
pub(super) struct Site<'m> {
    pub(super) arguments: Vec<Recipe<'m>>,
    /// A `&Location` that is not a constant, and so is not among the arguments.
    pub(super) location: Option<Value<'m>>,
}

pub(super) fn site(call: Value<'_>) -> Option<Site<'_>> {
    let plain = |it| constant(it).unwrap_or(Recipe::Number(it));
    if !is_panic(call) {
        return Some(Site {
            arguments: call.arguments().into_iter().map(plain).collect(),
            location: None,
        });
    }
    let [template, arguments, location] = call.arguments()[..] else { return None };
    let mut recipes = vec![constant(template)?, Planner::new(call).arguments(arguments, true)?];
    recipes.extend(constant(location));
    Some(Site { location: (recipes.len() == 2).then_some(location), arguments: recipes })
}

/// The value that is known to be `offset` bytes after `address` when `call` is made.
pub(super) fn stored_before<'m>(
    call: Value<'m>,
    address: Value<'m>,
    offset: u64,
    ty: Type<'m>,
) -> Option<Value<'m>> {
    Planner::new(call).stored(address, offset, ty)
}

fn constant(value: Value<'_>) -> Option<Recipe<'_>> {
    (value.is_constant() && runs_on_host(value)).then_some(Recipe::Constant(value))
}

struct Planner<'m> {
    call: Value<'m>,
    layout: Layout,
    /// The words of the record that are spoken for.
    words: u64,
    depth: u32,
    /// Whether a formatter of the argument in hand may return an error of its own.
    may_fail: bool,
}

/// Whether `formatter` is for numbers, text, or arrays, tuples and references of those. It then
/// fails only if its sink does.
fn is_for_primitives(formatter: Value<'_>) -> bool {
    let path = ir::path_of(formatter);
    path.split_once(" as core::fmt::").is_some_and(|(ty, _)| !ty.contains("::"))
}

impl<'m> Planner<'m> {
    fn new(call: Value<'m>) -> Planner<'m> {
        Planner { call, layout: call.module().layout(), words: 1, depth: 0, may_fail: false }
    }

    /// The array at `array`. Only the outermost message can have the device format a part.
    fn arguments(&mut self, array: Value<'m>, outermost: bool) -> Option<Recipe<'m>> {
        if array.is_constant() {
            self.may_fail |= !symbols_in([array]).is_empty();
            return constant(array);
        }
        let size = array.is(Opcode::Alloca).then(|| slot_size(&self.layout, array))??;
        let (module, mut fallible) = (array.module(), Vec::new());
        let arguments = (0..size / ARGUMENT).map(|index| {
            self.may_fail &= !outermost;
            let first = self.stored(array, index * ARGUMENT, module.ptr())?;
            if first.is_zero() {
                let count = self.read(array, index * ARGUMENT + 8, module.int(16));
                self.reserve(1)?;
                let fields =
                    [Recipe::Constant(first), constant(count).unwrap_or(Recipe::Number(count))];
                return Some(Argument::Host { fields, is_count: true });
            }
            let formatter = self
                .stored(array, index * ARGUMENT + 8, module.ptr())
                .filter(|&it| is_formatter(it))?;
            match self.formatted(first, formatter, None) {
                Some(value) => {
                    fallible.extend(self.may_fail.then_some((index as usize, first, formatter)));
                    let fields = [value, Recipe::Constant(formatter)];
                    Some(Argument::Host { fields, is_count: false })
                }
                None => outermost.then_some(Argument::Device(first, formatter)),
            }
        });
        let mut arguments: Vec<_> = arguments.collect::<Option<_>>()?;
        // An error ends the message, so the device must see it before it runs a later formatter.
        if arguments.iter().any(|it| matches!(it, Argument::Device(..))) {
            for (index, value, formatter) in fallible {
                arguments[index] = Argument::Device(value, formatter);
            }
        }
        Some(Recipe::Arguments(arguments))
    }

    /// The value at `address` that `formatter` takes, which has `size` bytes if that is known.
    fn formatted(
        &mut self,
        address: Value<'m>,
        formatter: Value<'m>,
        size: Option<u64>,
    ) -> Option<Recipe<'m>> {
        (self.depth < 8 && runs_on_host(formatter)).then_some(())?;
        if address.is_constant() {
            self.may_fail |= !is_for_primitives(formatter);
            return constant(address);
        }
        let footprint = footprint::of(formatter)?;
        self.may_fail |=
            matches!(footprint.content, Content::Plain { .. }) && !is_for_primitives(formatter);
        self.depth += 1;
        let recipe = self.value(address, footprint.references, footprint.content, size);
        self.depth -= 1;
        recipe
    }

    fn value(
        &mut self,
        address: Value<'m>,
        references: u32,
        content: Content,
        size: Option<u64>,
    ) -> Option<Recipe<'m>> {
        let module = address.module();
        if address.is_constant() {
            self.may_fail |= matches!(content, Content::Dynamic | Content::Message);
            return constant(address);
        }
        if references > 0 {
            let inner = self.read(address, 0, module.ptr());
            return Some(Recipe::Fields(vec![self.value(inner, references - 1, content, None)?]));
        }
        Some(match content {
            Content::Plain { size: read, align } => {
                let size = read.or(size).or_else(|| self.rest_of_slot(address))?;
                self.reserve(size.div_ceil(8))?;
                Recipe::Bytes { address, size, align }
            }
            Content::Text => {
                let (start, length) =
                    (self.read(address, 0, module.ptr()), self.read(address, 8, module.int(64)));
                match constant(start).zip(constant(length)) {
                    Some((start, length)) => Recipe::Fields(vec![start, length]),
                    None => Recipe::Text { start, length },
                }
            }
            Content::Dynamic => {
                let vtable = self.stored(address, 8, module.ptr())?;
                let (formatter, size) = read_vtable(vtable)?;
                let data = self.read(address, 0, module.ptr());
                Recipe::Fields(vec![
                    self.formatted(data, formatter, Some(size))?,
                    constant(vtable)?,
                ])
            }
            Content::Message => {
                let template = constant(self.stored(address, 0, module.ptr())?)?;
                let arguments = self.stored(address, 8, module.ptr())?;
                Recipe::Fields(vec![template, self.arguments(arguments, false)?])
            }
        })
    }

    fn reserve(&mut self, words: u64) -> Option<()> {
        self.words = self.words.checked_add(words).filter(|&total| total <= Fault::WORDS as u64)?;
        Some(())
    }

    fn rest_of_slot(&self, address: Value<'m>) -> Option<u64> {
        let (slot, offset) = split(&self.layout, address);
        slot.is(Opcode::Alloca)
            .then(|| slot_size(&self.layout, slot))??
            .checked_sub(offset.try_into().ok()?)
    }

    /// The value in memory when the call is made: the one that was stored, else a load.
    fn read(&self, address: Value<'m>, offset: u64, ty: Type<'m>) -> Value<'m> {
        self.stored(address, offset, ty).unwrap_or_else(|| {
            let builder = Builder::before(self.call);
            builder.load(ty, builder.offset(address, offset), self.layout.align(ty))
        })
    }

    /// The value that is known to be in memory when the call is made.
    fn stored(&self, address: Value<'m>, offset: u64, ty: Type<'m>) -> Option<Value<'m>> {
        const FARTHEST: usize = 400;
        if let Some(constant) = Constant::at(address) {
            return constant.pointer(offset).filter(|value| value.ty() == ty);
        }
        let (slot, start) = split(&self.layout, address);
        let wanted = start + offset as i64..start + (offset + self.layout.size(ty)) as i64;
        slot.is(Opcode::Alloca).then_some(())?;
        let before = |it: &Value<'m>| match it.block().predecessors()[..] {
            _ if it.previous().is_some() => it.previous(),
            [only] => Some(only.terminator()),
            _ => None,
        };
        for instruction in std::iter::successors(before(&self.call), before).take(FARTHEST) {
            let elsewhere =
                |pointer| origins(pointer).iter().all(|it| *it != slot && it.is(Opcode::Alloca));
            match instruction.opcode()? {
                Opcode::Store => {
                    let (value, (base, at)) =
                        (instruction.operand(0), split(&self.layout, instruction.operand(1)));
                    let apart = at >= wanted.end
                        || at + self.layout.store_size(value.ty()) as i64 <= wanted.start;
                    if base == slot && at == wanted.start && value.ty() == ty {
                        return Some(value);
                    }
                    (base == slot && apart || elsewhere(base)).then_some(())?;
                }
                Opcode::Call => {
                    let name = instruction.called_function().filter(|it| it.is_intrinsic())?.name();
                    let mut pointers =
                        instruction.arguments().into_iter().filter(|it| it.ty().is_pointer());
                    // Copies and fills write through their first pointer.
                    (name.starts_with("llvm.lifetime.") || pointers.next().is_none_or(elsewhere))
                        .then_some(())?;
                }
                Opcode::AtomicRmw | Opcode::CmpXchg => return None,
                _ => {}
            }
        }
        None
    }
}
