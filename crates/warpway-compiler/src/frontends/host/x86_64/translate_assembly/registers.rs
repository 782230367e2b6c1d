//! Follows straight-line assembly, in Intel's syntax, that computes only on its own operands.
//! Crates use it for wide division, and to keep comparisons and choices constant in time.

use std::collections::HashMap;

use warpway_llvm::{Builder, Opcode, Predicate, Type, TypeKind, Value};

use super::Statement;
use crate::ir::{Arithmetic, call_routine};

/// The bits of a vector register.
const XMM: u32 = 128;

/// The statement's result, unless it has an instruction that is not known here.
pub(super) fn evaluate<'m>(statement: &Statement<'m>, builder: &Builder<'m>) -> Option<Value<'m>> {
    let mut machine = Machine { statement, builder, registers: HashMap::new(), flags: None };
    for (number, (_, input)) in statement.operands.iter().enumerate() {
        if let Some(input) = *input {
            let bits = builder.cast(Opcode::BitCast, input, machine.bits_of(input.ty())?);
            machine.registers.insert(machine.register(number)?, bits);
        }
    }
    for line in &statement.lines {
        machine.step(&line.iter().map(String::as_str).collect::<Vec<_>>())?;
    }
    let output = |number, ty| {
        let bits = *machine.registers.get(&machine.register(number)?)?;
        Some(builder.cast(Opcode::BitCast, builder.resize(bits, machine.bits_of(ty)?, false), ty))
    };
    let ty = statement.call.ty();
    match statement.outputs {
        0 => None,
        1 => output(0, ty),
        count => {
            let outputs = (0..count).map(|number| output(number, ty.member(number as u32)));
            Some(builder.compose(ty, outputs.collect::<Option<Vec<_>>>()?))
        }
    }
}

/// A register's name, and how many of its low bits are meant.
type Part = (String, u32);

#[derive(Clone, Copy)]
struct Flags<'m> {
    zero: Value<'m>,
    carry: Value<'m>,
}

struct Machine<'a, 'm> {
    statement: &'a Statement<'m>,
    builder: &'a Builder<'m>,
    /// Each as an integer.
    registers: HashMap<String, Value<'m>>,
    flags: Option<Flags<'m>>,
}

impl<'m> Machine<'_, 'm> {
    fn bits_of(&self, ty: Type<'m>) -> Option<Type<'m>> {
        let module = self.builder.module();
        match ty.kind() {
            TypeKind::Int(..=64) => Some(ty),
            TypeKind::Vector if module.layout().size(ty) == 16 => Some(module.int(XMM)),
            _ => None,
        }
    }

    /// An operand's register: `ax` if it is fixed, else its number.
    fn register(&self, number: usize) -> Option<String> {
        let class = &self.statement.operands.get(number)?.0;
        match class.strip_prefix('{') {
            Some(fixed) => Some(fixed.trim_start_matches(['e', 'r']).trim_end_matches('}').into()),
            None => ["r", "q", "Q", "x"].contains(&class.as_str()).then(|| number.to_string()),
        }
    }

    /// What `${1:k}` stands for.
    fn part(&self, word: &str) -> Option<Part> {
        let number = Statement::number(word)?;
        let bits = match word.split_once(':').map(|(_, modifier)| modifier) {
            Some("b}") => 8,
            Some("w}") => 16,
            Some("k}") => 32,
            Some("q}") => 64,
            Some("x}") => XMM,
            // This is how rustc spells a `reg_byte`.
            None if self.statement.operands.get(number)?.1?.ty().kind() == TypeKind::Int(8) => 8,
            _ => return None,
        };
        Some((self.register(number)?, bits))
    }

    fn read(&self, (register, bits): &Part) -> Option<Value<'m>> {
        let value = *self.registers.get(register)?;
        Some(self.builder.resize(value, self.builder.module().int(*bits), false))
    }

    /// Writing 32 bits clears the rest of a register; writing fewer keeps it.
    fn write(&mut self, (register, bits): Part, mut value: Value<'m>) {
        if let Some(&old) = self.registers.get(&register).filter(|_| bits < 32) {
            let (builder, module) = (self.builder, self.builder.module());
            let [old, low] = [old, value].map(|it| builder.resize(it, module.int(64), false));
            let high = builder.and(old, module.i64(u64::MAX << bits));
            value = builder.or(high, low);
        }
        self.registers.insert(register, value);
    }

    fn step(&mut self, line: &[&str]) -> Option<()> {
        match *line {
            [mnemonic @ ("mul" | "div"), operand] => self.double_width(mnemonic, operand),
            [mnemonic, to, from] => {
                let (to, from) = (self.part(to)?, self.read(&self.part(from)?)?);
                let result = match from.ty().kind() {
                    TypeKind::Int(XMM) => self.vector(mnemonic, &to, from)?,
                    TypeKind::Int(bits) if bits == to.1 => self.integer(mnemonic, &to, from)?,
                    _ => return None,
                };
                if !matches!(mnemonic, "cmp" | "test") {
                    self.write(to, result);
                }
                Some(())
            }
            _ => None,
        }
    }

    fn integer(&mut self, mnemonic: &str, to: &Part, right: Value<'m>) -> Option<Value<'m>> {
        if mnemonic == "mov" {
            return Some(right);
        }
        let (builder, left) = (self.builder, self.read(to)?);
        if let Some(condition) = mnemonic.strip_prefix("cmov") {
            let Flags { zero, carry } = self.flags?;
            return Some(match condition {
                "z" | "e" => builder.select(zero, right, left),
                "nz" | "ne" => builder.select(zero, left, right),
                "c" | "b" => builder.select(carry, right, left),
                "nc" | "ae" => builder.select(carry, left, right),
                _ => return None,
            });
        }
        let opcode = match mnemonic {
            "and" | "test" => Opcode::And,
            "or" => Opcode::Or,
            "xor" => Opcode::Xor,
            "add" => Opcode::Add,
            "sub" | "cmp" => Opcode::Sub,
            _ => return None,
        };
        let result = builder.binary(opcode, left, right);
        let carry = match opcode {
            Opcode::Add => builder.compare(Predicate::Ugt, left, result),
            Opcode::Sub => builder.compare(Predicate::Ugt, right, left),
            _ => builder.module().bool(false),
        };
        let zero = builder.equal(result, result.ty().zero());
        self.flags = Some(Flags { zero, carry });
        Some(result)
    }

    fn vector(&self, mnemonic: &str, to: &Part, right: Value<'m>) -> Option<Value<'m>> {
        let (builder, module) = (self.builder, self.builder.module());
        let cast = |value, ty| builder.cast(Opcode::BitCast, value, ty);
        let (bytes, halves) = (module.int(8).vector(16), module.int(64).vector(2));
        let opcode = match (mnemonic, to.1) {
            ("pmovmskb", 32 | 64) => {
                let signs = builder.less(cast(right, bytes), bytes.zero());
                return Some(builder.resize(cast(signs, module.int(16)), module.int(32), false));
            }
            ("pcmpeqb", XMM) => {
                let left = cast(self.read(to)?, bytes);
                let equal = builder.equal(left, cast(right, bytes));
                return Some(cast(builder.cast(Opcode::SExt, equal, bytes), right.ty()));
            }
            ("pand", XMM) => Opcode::And,
            ("por", XMM) => Opcode::Or,
            ("pxor", XMM) => Opcode::Xor,
            _ => return None,
        };
        let result = builder.binary(opcode, cast(self.read(to)?, halves), cast(right, halves));
        Some(cast(result, right.ty()))
    }

    /// `mul` and `div`, which keep a number of twice the width in `dx` and `ax`.
    fn double_width(&mut self, mnemonic: &str, operand: &str) -> Option<()> {
        let (builder, module) = (self.builder, self.builder.module());
        let operand = self.part(operand).filter(|(_, bits)| matches!(bits, 32 | 64))?;
        let (bits, right) = (operand.1, self.read(&operand)?);
        let [ax, dx] = ["ax", "dx"].map(|name| (name.to_owned(), bits));
        let (low, resize) = (self.read(&ax)?, |value, ty| builder.resize(value, ty, false));
        let results = if mnemonic == "mul" {
            let wide = module.int(2 * bits);
            let product = builder.mul(resize(low, wide), resize(right, wide));
            [product, builder.lshr(product, wide.constant(bits.into()))]
        } else {
            let (word, spare) = (module.int(64), module.i64((64 - bits).into()));
            let raised = builder.shl(resize(low, word), spare);
            let arguments = [self.read(&dx)?, raised, right].map(|it| resize(it, word));
            let quotient = call_routine(builder, "x86_div", word, &arguments);
            let quotient = resize(builder.lshr(quotient, spare), low.ty());
            let taken = builder.mul(quotient, right);
            [quotient, builder.sub(low, taken)]
        };
        self.write(ax, resize(results[0], low.ty()));
        self.write(dx, resize(results[1], low.ty()));
        self.flags = None;
        Some(())
    }
}
