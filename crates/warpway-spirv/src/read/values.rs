//! Values, and the instructions that define constants.

use std::fmt;
use std::rc::Rc;

use rspirv::spirv::{BuiltIn, Decoration, Op};

use super::decode::Instruction;
use super::error::{Problem, Result, invalid, unsupported};
use super::text::list;
use super::types::{Kind, Type, braces};
use super::{Entry, Reader};
use crate::floats;
use crate::handle::Handle;

/// Its `Display` has the type and then the text.
#[derive(Clone)]
pub(super) struct Value {
    pub(super) ty: Type,
    pub(super) text: Rc<str>,
    pub(super) known: Known,
}

#[derive(Clone)]
pub(super) enum Known {
    Nothing,
    Bits(u128),
    /// A composite or a pointer of zeros.
    Zero,
    Undefined,
    Members(Rc<[Value]>),
    /// A constant expression, how deep it is, and the symbol that it is if it only casts one.
    Expression(u32, Option<Rc<str>>),
    /// It has no text until instructions make it, at each use.
    Lazy(Rc<Lazy>),
}

pub(super) enum Lazy {
    /// The address of a builtin variable, or of one of its lanes.
    Builtin(BuiltIn, Option<Value>),
    /// The bits of a `sampler_t`.
    Sampler(u32),
    /// The address of a variable that holds such a sampler.
    SamplerVariable(u32),
    SampledImage(Value, Value),
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.ty.text)?;
        out.write_str(" ")?;
        out.write_str(&self.text)
    }
}

impl Value {
    pub(super) fn new(ty: &Type, text: &str, known: Known) -> Value {
        Value { ty: ty.clone(), text: text.into(), known }
    }

    pub(super) fn symbol(ty: &Type, name: &str) -> Value {
        Value::new(ty, name, Known::Expression(0, Some(name.into())))
    }

    pub(super) fn lazy(ty: &Type, lazy: Lazy) -> Value {
        Value::new(ty, "", Known::Lazy(lazy.into()))
    }

    /// A number from its bits, in each lane.
    pub(super) fn number(ty: &Type, bits: u128) -> Value {
        let bits = bits & u128::MAX >> (128 - ty.bits().unwrap_or(128));
        let text = match &ty.kind {
            Kind::Vector(lane, count) => {
                return Value::composite(ty, vec![Value::number(lane, bits); *count as usize]);
            }
            Kind::Float(16) => format!("0xH{bits:04X}"),
            Kind::Float(width) => {
                format!("0x{:016X}", floats::to_double(bits as u64, *width).to_bits())
            }
            _ => bits.to_string(),
        };
        Value::new(ty, &text, Known::Bits(bits))
    }

    pub(super) fn word(number: u32) -> Value {
        Value::number(&Type::int(32), number.into())
    }

    pub(super) fn zero(ty: &Type) -> Value {
        match ty.kind {
            Kind::Int(_) | Kind::Float(_) => Value::number(ty, 0),
            Kind::Handle(Handle::Image(_)) => Value::undefined(ty),
            Kind::Pointer { .. } => Value::new(ty, "null", Known::Zero),
            _ => Value::new(ty, "zeroinitializer", Known::Zero),
        }
    }

    pub(super) fn undefined(ty: &Type) -> Value {
        Value::new(ty, "undef", Known::Undefined)
    }

    /// From constants of the right types.
    pub(super) fn composite(ty: &Type, members: Vec<Value>) -> Value {
        let text = match ty.kind {
            Kind::Struct { is_packed, .. } => braces(&members, is_packed),
            Kind::Vector(..) => format!("<{}>", list(&members)),
            _ => format!("[{}]", list(&members)),
        };
        Value::new(ty, &text, Known::Members(members.into()))
    }

    /// The same bits, with a type that is the same in LLVM.
    pub(super) fn retyped(&self, ty: &Type) -> Value {
        Value { ty: ty.clone(), ..self.clone() }
    }

    pub(super) fn is_constant(&self) -> bool {
        !matches!(self.known, Known::Nothing | Known::Lazy(_))
    }

    pub(super) fn as_bits(&self) -> Option<u128> {
        if let Known::Bits(bits) = self.known { Some(bits) } else { None }
    }

    pub(super) fn as_lazy(&self) -> Option<&Lazy> {
        if let Known::Lazy(lazy) = &self.known { Some(lazy) } else { None }
    }

    /// A member that is known without an instruction.
    pub(super) fn member(&self, index: u64) -> Option<Value> {
        match &self.known {
            Known::Members(members) => members.get(index as usize).cloned(),
            Known::Zero => self.ty.member(index).ok().map(Value::zero),
            Known::Undefined => self.ty.member(index).ok().map(Value::undefined),
            _ => None,
        }
    }

    pub(super) fn expect(self, ty: &Type) -> Result<Value> {
        if self.ty == *ty {
            Ok(self)
        } else {
            invalid(format!("`{}` stands where `{ty}` must", self.ty))
        }
    }
}

/// A literal of one word or more.
pub(super) fn wide(words: &[u32]) -> u128 {
    words.iter().take(4).rfold(0, |high, &word| high << 32 | u128::from(word))
}

impl<'a> Reader<'a> {
    /// A value, which may be lazy.
    pub(super) fn operand(&self, id: u32) -> Result<Value> {
        match &self.entries[self.index(id)?] {
            Entry::Value(value, block) if self.body.sees(*block) => {
                self.spend(value.ty.text.len() + value.text.len())?;
                Ok(value.clone())
            }
            Entry::Value(..) => {
                invalid(format!("the definition of %{id} does not dominate this use"))
            }
            _ => match self.definition(id)?.op {
                Op::Function => Ok(Value::symbol(&self.private_pointer()?, &self.symbol(id)?.text)),
                _ => invalid(format!("%{id} is not a value that has been defined")),
            },
        }
    }

    pub(super) fn value(&mut self, id: u32) -> Result<Value> {
        let value = self.operand(id)?;
        self.force(value)
    }

    pub(super) fn values(&mut self, ids: &[u32]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// The values of the first operands.
    pub(super) fn first<const N: usize>(&mut self, it: Instruction<'a>) -> Result<[Value; N]> {
        let values = self.values(&it.words[..N.min(it.words.len())])?;
        values.try_into().or_else(|_| invalid("an operand is missing"))
    }

    /// The number that an integer constant is.
    pub(super) fn literal(&self, id: u32) -> Result<u64> {
        let value = self.operand(id)?;
        let number =
            value.as_bits().filter(|_| value.ty.is_int()).and_then(|it| it.try_into().ok());
        number.map_or_else(|| invalid(format!("%{id} is not a constant integer")), Ok)
    }

    /// The value of a constant, unless the instruction is something else.
    pub(super) fn constant(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Option<Value>> {
        let scalar = |words: &[u32]| match ty.bits() {
            Some(bits) if ty.lanes() == 1 && words.len() >= bits.div_ceil(32) as usize => {
                Ok(wide(words))
            }
            _ => invalid(format!("the literal is not one of `{ty}`")),
        };
        let bits = match it.op {
            Op::ConstantTrue | Op::SpecConstantTrue => scalar(&[1])?,
            Op::ConstantFalse | Op::SpecConstantFalse => scalar(&[0])?,
            Op::Constant | Op::SpecConstant => scalar(it.words)?,
            _ => return self.other_constant(it, ty),
        };
        let is_special = !matches!(it.op, Op::ConstantTrue | Op::ConstantFalse | Op::Constant);
        let number = self.preamble.number(it.id, Decoration::SpecId).filter(|_| is_special);
        let Some((number, given)) =
            number.and_then(|it| self.options.constants.0.get_key_value(&it))
        else {
            return Ok(Some(Value::number(ty, bits)));
        };
        if Some(given.width) != ty.bits() || given.is_float != ty.is_float() {
            return Err(Problem::Options(format!(
                "the specialisation constant {number} is an {}",
                ty.suffix()
            )));
        }
        self.specialized.insert(*number);
        Ok(Some(Value::number(ty, given.bits.into())))
    }

    fn other_constant(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Option<Value>> {
        Ok(Some(match it.op {
            Op::ConstantNull => ty.bytes().map(|_| Value::zero(ty))?,
            Op::Undef => ty.bytes().map(|_| Value::undefined(ty))?,
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members = self.values(it.words)?;
                self.compose(ty, members)?
            }
            Op::ConstantSampler if ty.handle() == Some(Handle::Sampler) => match it.words {
                &[addressing @ 0..5, normalized @ 0..2, filter @ 0..2] => {
                    Value::lazy(ty, Lazy::Sampler(addressing << 1 | normalized | 0x10 << filter))
                }
                _ => return invalid("the sampler's modes are unknown"),
            },
            Op::ConstantPipeStorage => {
                let name = format!("@{}", self.symbol_names.claim("pipe.storage", it.id));
                let sizes = list([it.word(0)?, it.word(1)?, it.word(2)?].map(Value::word));
                self.sections.variables += &format!(
                    "{name} = internal addrspace(1) global {{ i32, i32, i32 }} {{ {sizes} }}\n"
                );
                Value::symbol(ty, &name)
            }
            Op::ConstantFunctionPointerINTEL => match self.definition(it.word(0)?)?.op {
                Op::Function => {
                    let function = self.operand(it.word(0)?)?;
                    self.cast_pointer(&function, ty)?
                }
                _ => return invalid("the operand is not a function"),
            },
            Op::SpecConstantOp => match it.choice(0, Op::from_u32)? {
                Op::SpecConstantOp => return unsupported("a nested operation"),
                op => match self.compute(Instruction { op, words: it.from(1), ..it }, ty)? {
                    Some(value) => value,
                    None => return unsupported(format!("Op{op:?} in a constant")),
                },
            },
            _ => return Ok(None),
        }))
    }
}
