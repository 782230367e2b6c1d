//! Building instructions.

use warpway_llvm::{Builder, Module, Opcode, Predicate, Type, TypeKind, Value};

use super::{own_name, routine};

macro_rules! arithmetic {
    ($($method:ident = $opcode:ident),*; $($test:ident = $predicate:ident),*) => {
        /// Short names for what expansions are made of.
        pub(crate) trait Arithmetic<'m> {
            fn builder(&self) -> &Builder<'m>;

            $(fn $method(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
                self.builder().binary(Opcode::$opcode, left, right)
            })*

            $(fn $test(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
                self.builder().compare(Predicate::$predicate, left, right)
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
                self.less(value, value.ty().zero())
            }

            fn is_set(&self, value: Value<'m>) -> Value<'m> {
                self.differ(value, value.ty().zero())
            }

            /// The lanes of a vector, or the members of a struct or array.
            fn lanes(&self, whole: Value<'m>) -> Vec<Value<'m>> {
                (0..whole.ty().len() as u32).map(|index| self.builder().extract(whole, index)).collect()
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

            /// Calls the function called `name`, declaring it to suit the arguments if there is none.
            fn call_named(&self, name: &str, result: Type<'m>, arguments: &[Value<'m>]) -> Value<'m> {
                let signature = result.function(&Vec::from_iter(arguments.iter().map(|it| it.ty())));
                let callee = self.builder().module().declare(name, signature);
                let call = self.builder().call_as(signature, callee, arguments);
                call.set_convention(callee.convention());
                call
            }
        }
    };
}

arithmetic! {
    add = Add, sub = Sub, mul = Mul, and = And, or = Or, xor = Xor, shl = Shl, lshr = LShr, ashr = AShr;
    equal = Eq, differ = Ne, below = Ult, less = Slt
}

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

/// Calls a routine of the device runtime.
pub(crate) fn call_routine<'m>(
    builder: &Builder<'m>,
    name: &str,
    result: Type<'m>,
    arguments: &[Value<'m>],
) -> Value<'m> {
    builder.call_named(&routine(name), result, arguments)
}

/// The address of a constant that holds `text` and a NUL.
pub(crate) fn c_string<'m>(module: &'m Module, text: &str) -> Value<'m> {
    module.add_constant(&own_name("text"), module.const_bytes(&[text.as_bytes(), &[0]].concat()), 1)
}

/// Applies `scalar` to each lane of the vectors among `operands`, or once if `result` is no vector.
pub(crate) fn map_lanes<'m>(
    builder: &Builder<'m>,
    result: Type<'m>,
    operands: &[Value<'m>],
    mut scalar: impl FnMut(&[Value<'m>]) -> Value<'m>,
) -> Value<'m> {
    if result.scalar() == result {
        return scalar(operands);
    }
    let lanes = (0..result.len() as u32).map(|lane| {
        let pick = |&it: &Value<'m>| {
            if it.ty().scalar() == it.ty() { it } else { builder.extract(it, lane) }
        };
        scalar(&operands.iter().map(pick).collect::<Vec<_>>())
    });
    builder.compose(result, lanes)
}
