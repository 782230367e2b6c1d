//! What several passes build.

use std::collections::BTreeMap;

use warpway_llvm::{Builder, Linkage, Module, Opcode, Predicate, Type, TypeKind, Value};

use crate::Result;

macro_rules! arithmetic {
    ($($method:ident = $opcode:ident),*) => {
        /// Short names for what expansions are made of.
        pub(crate) trait Arithmetic<'m> {
            fn builder(&self) -> &Builder<'m>;

            $(fn $method(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
                self.builder().binary(Opcode::$opcode, left, right)
            })*

            /// Shifts left by a constant, or right if it is negative.
            fn shift(&self, value: Value<'m>, by: i64) -> Value<'m> {
                let amount = value.ty().constant(by.unsigned_abs());
                match by {
                    0 => value,
                    1.. => self.shl(value, amount),
                    _ => self.lshr(value, amount),
                }
            }

            fn not(&self, value: Value<'m>) -> Value<'m> {
                self.xor(value, self.ones(value.ty()))
            }

            fn ones(&self, ty: Type<'m>) -> Value<'m> {
                self.sub(ty.zero(), ty.constant(1))
            }

            fn is_negative(&self, value: Value<'m>) -> Value<'m> {
                self.builder().compare(Predicate::Slt, value, value.ty().zero())
            }

            fn is_set(&self, value: Value<'m>) -> Value<'m> {
                self.builder().compare(Predicate::Ne, value, value.ty().zero())
            }

            /// Cuts or zero-extends.
            fn fit(&self, value: Value<'m>, bits: u32) -> Value<'m> {
                self.builder().resize(value, value.module().int(bits), false)
            }

            /// The bits of a scalar, as an integer.
            fn bits_of(&self, value: Value<'m>) -> Value<'m> {
                let opcode = if value.ty().is_pointer() { Opcode::PtrToInt } else { Opcode::BitCast };
                self.builder().cast(opcode, value, value.module().int(width(value.ty())))
            }

            /// The scalar that has these bits.
            fn with_bits(&self, bits: Value<'m>, ty: Type<'m>) -> Value<'m> {
                self.builder().cast(if ty.is_pointer() { Opcode::IntToPtr } else { Opcode::BitCast }, bits, ty)
            }

            /// Calls an intrinsic that is overloaded on the type of its first argument.
            fn intrinsic(&self, stem: &str, arguments: &[Value<'m>]) -> Value<'m> {
                let callee = arguments[0].module().intrinsic(&format!("llvm.{stem}"), &[arguments[0].ty()]);
                self.builder().call(callee, arguments)
            }

            /// Calls the function called `name`, declaring it if there is none.
            fn call_named(&self, name: &str, result: Type<'m>, arguments: &[Value<'m>]) -> Value<'m> {
                let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
                let builder = self.builder();
                builder.call(builder.module().declare(name, result.function(&parameters)), arguments)
            }
        }
    };
}

arithmetic!(
    add = Add,
    sub = Sub,
    mul = Mul,
    and = And,
    or = Or,
    xor = Xor,
    shl = Shl,
    lshr = LShr,
    ashr = AShr
);

impl<'m> Arithmetic<'m> for Builder<'m> {
    fn builder(&self) -> &Builder<'m> {
        self
    }
}

/// The bits of a scalar.
pub(crate) fn width(ty: Type<'_>) -> u32 {
    match ty.kind() {
        TypeKind::Int(bits) | TypeKind::Float(bits) => bits,
        TypeKind::Pointer(_) => 64,
        _ => 8 * ty.module().layout().store_size(ty) as u32,
    }
}

/// The alignment of what lies `offset` bytes into something aligned to `align`.
pub(crate) fn align_at(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}

/// The name of the intrinsic that `call` calls, without `llvm.` and without its overloaded types.
pub(crate) fn intrinsic_name(call: Value<'_>) -> Option<String> {
    let name = call.called_function().filter(|callee| callee.is_declaration())?.name();
    let is_word = |part: &&str| !part.contains(|c: char| c.is_ascii_digit());
    let mut parts = name.strip_prefix("llvm.")?.split('.');
    Some(parts.next().into_iter().chain(parts.take_while(is_word)).collect::<Vec<_>>().join("."))
}

/// Replaces an instruction whose result is a struct, leaving no struct if none is needed.
pub(crate) fn replace_members<'m>(instruction: Value<'m>, members: &[Value<'m>]) {
    for user in instruction.users().into_iter().filter(|it| it.is(Opcode::ExtractValue)) {
        user.replace_with(members[user.indices()[0] as usize]);
    }
    if instruction.users().is_empty() {
        return instruction.erase();
    }
    instruction.replace_with(
        Builder::before(instruction).compose(instruction.ty(), members.iter().copied()),
    );
}

/// Functions written as text, by name, that a pass has called and must still define.
#[derive(Default)]
pub(crate) struct Routines(BTreeMap<String, String>);

impl Routines {
    /// Notes that the function which `template` defines as `@$NAME` is wanted, with its other words
    /// filled in, and returns its name.
    pub(crate) fn need(
        &mut self,
        (stem, template): (&str, &str),
        words: &[(&str, String)],
    ) -> String {
        let name =
            words.iter().fold(format!("warpway.{stem}"), |name, (_, word)| name + "." + word);
        let fill = |text: String, (key, word): &(&str, String)| text.replace(key, word);
        self.0
            .entry(name.clone())
            .or_insert_with(|| words.iter().fold(template.replace("$NAME", &name), fill));
        name
    }

    pub(crate) fn define(self, module: &mut Module) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let layout = format!("target datalayout = \"{}\"\n", module.layout_text());
        let text = self.0.values().fold(layout, |text, routine| text + routine);
        module.link(module.context().parse("routines", text.as_bytes())?)?;
        self.0
            .keys()
            .filter_map(|name| module.function(name))
            .for_each(|it| it.set_linkage(Linkage::Internal));
        Ok(())
    }
}
