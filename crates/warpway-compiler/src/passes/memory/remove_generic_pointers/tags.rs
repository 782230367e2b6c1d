//! Turns a space's own pointers into tagged ones and back, and accesses memory through either.

use warpway_llvm::{AtomicOp, Builder, Linkage, Module, Opcode, Ordering, Type, Value};

use super::Addresses;
use crate::Result;
use crate::analysis::addresses::accessed;
use crate::analysis::spaces::Spaces;
use crate::ir::{self, Arithmetic, Space};
use crate::passes::memory::Packed;

/// Leaves the sign alone, for code that keeps addresses in signed integers.
const TAG_SHIFT: u32 = 61;

/// What a tagged pointer into `space` has added to its address.
fn tag(space: Space) -> u64 {
    (Space::ALL.iter().position(|&it| it == space).expect("all are listed") as u64) << TAG_SHIFT
}

/// All that makes one access differ from another, but for its operands.
#[derive(PartialEq)]
struct Kind<'m> {
    opcode: Option<Opcode>,
    signature: Type<'m>,
    align: u32,
    ordering: Ordering,
    operation: Option<AtomicOp>,
    is_volatile: bool,
    spaces: Spaces,
}

pub(super) struct Tagger<'m> {
    module: &'m Module,
    constants: Value<'m>,
    /// The spaces whose pointers get into memory or integers.
    escaped: Spaces,
    /// The functions that are still to be defined, each with an access that it stands for.
    accesses: Vec<(Kind<'m>, Value<'m>, Value<'m>)>,
}

impl<'m> Tagger<'m> {
    /// Makes one variable of all `constants`, and gives the tagged pointer to each.
    pub(super) fn new(
        module: &'m Module,
        constants: &[Value<'m>],
    ) -> Result<(Tagger<'m>, Addresses<'m>)> {
        let (mut packed, base) = (Packed::of(module, constants)?, tag(Space::Constant));
        packed.relocate(base);
        // The host may put addresses in a buffer.
        let mut escaped = Spaces::from(Space::Global);
        if !packed.pointers.is_empty() {
            escaped = escaped | Space::Constant.into();
        }
        let constants = packed.add_variable(&ir::own_name("constants"), Space::Constant);
        let addresses = packed.offsets.into_iter().map(|(it, at)| (it, module.i64(base + at)));
        Ok((Tagger { module, constants, escaped, accesses: Vec::new() }, addresses.collect()))
    }

    /// The type of a pointer that may be any of `spaces`.
    pub(super) fn ty(&self, spaces: Spaces) -> Type<'m> {
        let native = spaces.native().filter(|&space| space != Space::Constant);
        native.map_or(self.module.int(64), |space| space.pointer(self.module))
    }

    /// Notes that a pointer goes where inference does not follow it.
    pub(super) fn escapes(&mut self, spaces: Spaces) {
        self.escaped = self.escaped | spaces;
    }

    /// A pointer in either form, in that of the type `ty`.
    pub(super) fn convert(
        &self,
        builder: &Builder<'m>,
        value: Value<'m>,
        ty: Type<'m>,
    ) -> Value<'m> {
        if value.ty() == ty {
            return value;
        }
        // A sum, so that a pointer which has strayed below its memory can come back.
        let plus = |value, number| match number {
            0 => value,
            _ => builder.add(value, self.module.i64(number)),
        };
        let tagged =
            Space::of(value.ty()).map_or(value, |space| plus(builder.bits_of(value), tag(space)));
        match Space::of(ty).map(|space| (space, plus(tagged, tag(space).wrapping_neg()))) {
            None => tagged,
            Some((Space::Constant, offset)) => builder.offset_by(self.constants, offset),
            Some((_, address)) => builder.with_bits(address, ty),
        }
    }

    /// Does what the access `old` does, with `operands`, of which the address may be any of
    /// `spaces` and the others are no pointers. A store has no result.
    pub(super) fn access(
        &mut self,
        builder: &Builder<'m>,
        old: Value<'m>,
        operands: &[Value<'m>],
        spaces: Spaces,
    ) -> Option<Value<'m>> {
        if let Some(space) = spaces.only() {
            return self.access_in(builder, old, operands, space);
        }
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        let kind = Kind {
            opcode: old.opcode(),
            signature: self.result_type(old).function(&types),
            align: old.align(),
            ordering: old.ordering(),
            operation: old.is(Opcode::AtomicRmw).then(|| old.atomic_op()),
            is_volatile: (old.is(Opcode::Load) || old.is(Opcode::Store)) && old.is_volatile(),
            spaces,
        };
        let index = self.accesses.iter().position(|it| it.0 == kind).unwrap_or_else(|| {
            let name = ir::own_name(format_args!("{:?}", kind.opcode.expect("it is an access")));
            let function = self.module.add_function(&name.to_lowercase(), kind.signature);
            self.accesses.push((kind, old, function));
            self.accesses.len() - 1
        });
        Some(builder.call(self.accesses[index].2, operands)).filter(|it| !it.ty().is_void())
    }

    fn result_type(&self, old: Value<'m>) -> Type<'m> {
        if old.ty().is_pointer() { self.module.int(64) } else { old.ty() }
    }

    fn access_in(
        &self,
        builder: &Builder<'m>,
        old: Value<'m>,
        operands: &[Value<'m>],
        space: Space,
    ) -> Option<Value<'m>> {
        let (ty, mut operands) = (self.result_type(old), operands.to_vec());
        // To write a constant is undefined, and no target has a way to say it.
        if space == Space::Constant && !old.is(Opcode::Load) {
            return (!ty.is_void()).then(|| ty.zero());
        }
        let at = address_index(old);
        operands[at] = self.convert(builder, operands[at], space.pointer(self.module));
        let new = match (old.ordering(), &operands[..]) {
            (Ordering::NotAtomic, &[address]) => builder.load(ty, address, old.align()),
            (Ordering::NotAtomic, &[value, address]) => builder.store(value, address, old.align()),
            _ => {
                let copy = builder.copy(old);
                (0..).zip(operands).for_each(|(index, operand)| copy.set_operand(index, operand));
                return (!ty.is_void()).then_some(copy);
            }
        };
        new.set_volatile(old.is_volatile());
        (!ty.is_void()).then_some(new)
    }

    /// Gives a body to each function that [`Tagger::access`] has called. Only now is it known
    /// which spaces a pointer from memory can have.
    pub(super) fn define_accesses(self) {
        for &(Kind { spaces, .. }, old, function) in &self.accesses {
            let spaces = if spaces.has(Spaces::ESCAPED) { spaces | self.escaped } else { spaces };
            let mut arms: Vec<_> = Space::ALL.into_iter().filter(|&it| spaces.has(it)).collect();
            arms.retain(|&space| space != Space::Constant || old.is(Opcode::Load));
            // A fixed address can only be a global one.
            arms.extend(arms.is_empty().then_some(Space::Global));
            function.set_linkage(Linkage::Internal);
            function.mark("nounwind");
            function.mark(if arms.len() == 1 { "alwaysinline" } else { "inlinehint" });

            let (operands, start) = (function.parameters(), function.add_block("start"));
            let arm = |&space: &Space| {
                let block = function.add_block(&format!("{space:?}").to_lowercase());
                let builder = Builder::at_end(block);
                builder.ret(self.access_in(&builder, old, &operands, space));
                block
            };
            let (blocks, builder) =
                (arms.iter().map(arm).collect::<Vec<_>>(), Builder::at_end(start));
            if let [only] = blocks[..] {
                builder.jump(only);
                continue;
            }
            let number = builder.shift(operands[address_index(old)], -i64::from(TAG_SHIFT));
            let switch = builder.switch(builder.fit(number, 32), blocks[0]);
            for (&space, &block) in arms.iter().zip(&blocks).skip(1) {
                switch.add_case(self.module.i32((tag(space) >> TAG_SHIFT) as u32), block);
            }
        }
    }
}

/// Which operand of an access is its address.
pub(super) fn address_index(access: Value<'_>) -> usize {
    debug_assert!(accessed(access).is_some());
    access.is(Opcode::Store).into()
}
