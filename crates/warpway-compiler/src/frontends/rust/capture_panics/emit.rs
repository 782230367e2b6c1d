//! Writes the two halves of a moved panic. Both walk its recipes in the same order, and so agree on
//! which word and which piece of text is which.

use warpway_llvm::{Block, Builder, Opcode, Type, TypeKind, Value};

use super::plan::{Argument, Recipe, Site};
use crate::frontends::rust::rust_std::ARGUMENT;
use crate::ir::{self, Arithmetic, Builtin, c_string, call_routine, cut_before, end_in_fault};

/// The words that `warpway_fault` takes.
const DIRECT: usize = 4;
/// No load in a formatter can need more.
const COPY_ALIGN: u32 = 128;

fn slot<'m>(function: Value<'m>, size: u64, align: u32) -> Value<'m> {
    Builder::at_start(function).alloca(function.module().bytes(size.max(1)), align)
}

fn bits_of(ty: Type<'_>) -> u32 {
    match ty.kind() {
        TypeKind::Int(bits) | TypeKind::Float(bits) => bits,
        _ => unreachable!("only numbers are planned as numbers"),
    }
}

/// The offset and size of each word of `size` bytes.
fn chunks(size: u64) -> impl Iterator<Item = (u64, u32)> {
    (0..size).step_by(8).map(move |offset| (offset, (size - offset).min(8) as u32))
}

/// Replaces `call` with a fault that records what case `case` of the reporter needs.
pub(super) fn on_device<'m>(call: Value<'m>, site: &Site<'m>, case: u32) {
    let (module, function) = (call.module(), call.parent());
    let mut device = Device { builder: cut_before(call), words: Vec::new(), texts: Vec::new() };
    site.arguments.iter().for_each(|recipe| device.gather(recipe));
    let Device { builder, words, texts } = device;
    let description = ir::describe_case(case);
    let pieces = pieces(site);
    if words.len() <= DIRECT && texts.is_empty() && site.location.is_none() && pieces.is_none() {
        end_in_fault(&builder, &description, &words);
        return;
    }

    let number = Builtin::Site.call(&builder, &[c_string(module, &description)]);
    let record = call_routine(&builder, "claim", module.ptr(), &[number]);
    let put = |routine, arguments: &[Value<'m>]| {
        call_routine(&builder, routine, module.void(), &[&[record], arguments].concat())
    };
    for (index, &word) in (0..).zip(&words) {
        put("put_word", &[module.i64(index), word]);
    }
    put("put_position", &[]);
    // The location's text comes first, where no long argument can crowd it out.
    if let Some(location) = site.location {
        put("put_location", &[module.i64(words.len() as u64), location]);
    }
    for (start, length) in texts {
        put("put_text", &[start, length]);
    }
    if let Some((template, arguments)) = pieces {
        let (sink, array) =
            (slot(function, 16, 8), slot(function, arguments.len() as u64 * ARGUMENT, 8));
        let store = |base, fields: &[Value<'m>]| {
            for (index, &field) in (0..).zip(fields) {
                builder.store(field, builder.offset(base, 8 * index), 8);
            }
            base
        };
        for (index, argument) in (0..).zip(arguments) {
            let fields = match argument {
                Argument::Device(value, formatter) => [
                    store(slot(function, 24, 8), &[*value, *formatter, sink]),
                    formatter_routine(function, "format_piece"),
                ],
                Argument::Host {
                    fields:
                        [Recipe::Constant(null), Recipe::Constant(count) | Recipe::Number(count)],
                    is_count: true,
                } => [*null, *count],
                Argument::Host { .. } => [sink, formatter_routine(function, "format_nothing")],
            };
            store(builder.offset(array, index * ARGUMENT), &fields);
        }
        put("put_pieces", &[sink, template, array]);
    }
    Builtin::Unwind.call(&builder, &[]);
    builder.unreachable();
}

/// The template and arguments of a message of which the device must format some part.
fn pieces<'s, 'm>(site: &'s Site<'m>) -> Option<(Value<'m>, &'s [Argument<'m>])> {
    let [Recipe::Constant(template), Recipe::Arguments(arguments), ..] = &site.arguments[..] else {
        return None;
    };
    let needs_device = arguments.iter().any(|argument| matches!(argument, Argument::Device(..)));
    needs_device.then_some((*template, arguments))
}

fn formatter_routine<'m>(function: Value<'m>, routine: &str) -> Value<'m> {
    let module = function.module();
    module.declare(&ir::routine(routine), module.int(1).function(&[module.ptr(), module.ptr()]))
}

struct Device<'m> {
    builder: Builder<'m>,
    words: Vec<Value<'m>>,
    texts: Vec<(Value<'m>, Value<'m>)>,
}

impl<'m> Device<'m> {
    fn gather(&mut self, recipe: &Recipe<'m>) {
        let (builder, module) = (&self.builder, self.builder.module());
        let word = |value| builder.resize(builder.freeze(value), module.int(64), false);
        match recipe {
            Recipe::Constant(_) => {}
            Recipe::Number(value) => {
                let bits = bits_of(value.ty());
                let number = builder.cast(Opcode::BitCast, *value, module.int(bits));
                self.words.push(word(number));
                if bits > 64 {
                    self.words.push(word(builder.lshr(number, number.ty().constant(64))));
                }
            }
            Recipe::Bytes { address, size, align } => {
                self.words.extend(chunks(*size).map(|(offset, size)| {
                    word(builder.load(
                        module.int(8 * size),
                        builder.offset(*address, offset),
                        (*align).min(8),
                    ))
                }))
            }
            Recipe::Text { start, length } => self.texts.push((*start, *length)),
            Recipe::Fields(fields) => fields.iter().for_each(|field| self.gather(field)),
            Recipe::Arguments(arguments) => {
                for argument in arguments {
                    if let Argument::Host { fields, .. } = argument {
                        fields.iter().for_each(|field| self.gather(field));
                    }
                }
            }
        }
    }
}

/// Fills `block`, a case of the reporter, with a repeat of `call`.
pub(super) fn on_host<'m>(call: Value<'m>, site: &Site<'m>, block: Block<'m>) {
    let (module, reporter) = (call.module(), block.function());
    let (builder, record) = (Builder::at_end(block), reporter.parameters()[0]);
    let texts = u64::from(site.location.is_some());
    let mut host =
        Host { builder, reporter, record, words: 0, texts, next_piece: slot(reporter, 16, 8) };
    let mut arguments: Vec<_> = site.arguments.iter().map(|recipe| host.rebuild(recipe)).collect();
    if pieces(site).is_some() {
        let arguments = [host.next_piece, record, module.i64(host.texts)];
        call_routine(&host.builder, "start_pieces", module.void(), &arguments);
    }
    if site.location.is_some() {
        arguments.extend(host.text(0));
        arguments.push(host.word());
        call_routine(&host.builder, "panic_in", module.void(), &arguments);
    } else {
        host.builder.call(call.callee(), &arguments);
    }
    host.builder.unreachable();
}

struct Host<'m> {
    builder: Builder<'m>,
    reporter: Value<'m>,
    record: Value<'m>,
    words: u64,
    texts: u64,
    /// Where the text that the device has formatted is being read.
    next_piece: Value<'m>,
}

impl<'m> Host<'m> {
    fn word(&mut self) -> Value<'m> {
        let module = self.builder.module();
        self.words += 1;
        let arguments = [self.record, module.i64(self.words - 1)];
        call_routine(&self.builder, "get_word", module.int(64), &arguments)
    }

    fn text(&self, index: u64) -> [Value<'m>; 2] {
        let module = self.builder.module();
        let pair = module.struct_of(&[module.ptr(), module.int(64)]);
        let text = call_routine(&self.builder, "get_text", pair, &[self.record, module.i64(index)]);
        [0, 1].map(|half| self.builder.extract(text, half))
    }

    fn spill(&self, fields: &[Value<'m>], align: u32) -> Value<'m> {
        let place = slot(self.reporter, 8 * fields.len() as u64, align);
        for (index, &field) in (0..).zip(fields) {
            self.builder.store(field, self.builder.offset(place, 8 * index), 8);
        }
        place
    }

    fn rebuild(&mut self, recipe: &Recipe<'m>) -> Value<'m> {
        let module = self.builder.module();
        let (fields, align) = match recipe {
            Recipe::Constant(value) => return *value,
            Recipe::Number(value) => {
                let words: Vec<_> =
                    (0..bits_of(value.ty()).div_ceil(64)).map(|_| self.word()).collect();
                let ty = module.int(64 * words.len() as u32);
                let whole = self.builder.load(ty, self.spill(&words, 8), 8);
                let number = self.builder.resize(whole, module.int(bits_of(value.ty())), false);
                return self.builder.cast(Opcode::BitCast, number, value.ty());
            }
            Recipe::Bytes { size, .. } => {
                (chunks(*size).map(|_| self.word()).collect(), COPY_ALIGN)
            }
            Recipe::Text { .. } => {
                self.texts += 1;
                (self.text(self.texts - 1).to_vec(), 8)
            }
            Recipe::Fields(fields) => (fields.iter().map(|field| self.rebuild(field)).collect(), 8),
            Recipe::Arguments(arguments) => {
                let pairs = arguments.iter().flat_map(|argument| match argument {
                    Argument::Host { fields, .. } => {
                        fields.each_ref().map(|field| self.rebuild(field))
                    }
                    Argument::Device(..) => {
                        [self.next_piece, formatter_routine(self.reporter, "format_recorded")]
                    }
                });
                (pairs.collect(), 8)
            }
        };
        self.spill(&fields, align)
    }
}
