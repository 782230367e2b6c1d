//! The addresses of a module's symbols, and the values of its constants.

use std::collections::HashMap;

use warpway_emulator::address::{self, FUNCTIONS, REGION, SHARED_VARIABLE, Space};
use warpway_emulator::{Constant, Family, UNDEFINED, Variable};
use warpway_llvm::{Layout, Module, Opcode, TypeKind, Value, ValueKind};

use super::code::{mask, widths};
use super::vendor::space;
use super::{invalid, unsupported};
use crate::Result;
use crate::analysis::addresses::offset_terms;

pub(super) struct Symbols<'m> {
    pub(super) family: Family,
    pub(super) layout: Layout,
    /// The kernel first.
    pub(super) functions: Vec<Value<'m>>,
    pub(super) shared: Vec<u32>,
    variables: Vec<Value<'m>>,
    addresses: HashMap<Value<'m>, Constant>,
}

fn absolute(value: impl Into<u128>) -> Constant {
    Constant { value: value.into(), relative: false }
}

/// The address of the variable in shared memory that has this number.
pub(super) fn shared_address(family: Family, number: usize) -> u64 {
    let offset = number as u64 * SHARED_VARIABLE;
    match family {
        Family::Metal => address::cast(family, offset, Space::Shared, Space::Generic, 0),
        _ => offset,
    }
}

impl<'m> Symbols<'m> {
    pub(super) fn new(
        module: &'m Module,
        kernel: Value<'m>,
        family: Family,
    ) -> Result<Symbols<'m>> {
        let (layout, mut functions) = (module.layout(), module.definitions());
        functions.sort_by_key(|&function| function != kernel);
        let starts = (FUNCTIONS * REGION..).step_by(16).map(absolute);
        let mut addresses: HashMap<_, _> = module.functions().into_iter().zip(starts).collect();
        let (mut shared, mut variables) = (Vec::new(), Vec::new());
        let mut all = module.variables();
        all.retain(|variable| !variable.name().starts_with("llvm."));
        all.sort_by_key(|variable| variable.is_declaration());
        for variable in all {
            let (name, next_shared) = (variable.name(), shared_address(family, shared.len()));
            let address = match (space(family, variable.ty())?, variable.initializer()) {
                (Space::Shared, None) => absolute(next_shared),
                (Space::Shared, Some(value)) if value.kind() == ValueKind::Undefined => {
                    shared.push(layout.size(value.ty()).min(SHARED_VARIABLE) as u32);
                    absolute(next_shared)
                }
                (Space::Shared | Space::Private, _) => {
                    return Err(invalid(format!("`{name}` has a value in memory that has none")));
                }
                (_, Some(_)) => {
                    let value = (variables.len() as u64 * REGION).into();
                    variables.push(variable);
                    Constant { value, relative: true }
                }
                // In PTX's text, this suffix is removed.
                (_, None) => name
                    .strip_suffix("$ahead")
                    .filter(|_| family == Family::Ptx)
                    .and_then(|name| addresses.get(&module.variable(name)?).copied())
                    .ok_or_else(|| invalid(format!("`{name}` is not defined")))?,
            };
            addresses.insert(variable, address);
        }
        Ok(Symbols { family, layout, functions, shared, variables, addresses })
    }

    pub(super) fn variables(&self) -> Result<Vec<Variable>> {
        let describe = |&variable: &Value<'m>| {
            let is_constant = space(self.family, variable.ty())? == Space::Constant;
            let mut described = Variable {
                name: variable.name(),
                space: if is_constant { Space::Constant } else { Space::Global },
                writable: !is_constant && !variable.is_read_only(),
                bytes: vec![0; self.layout.size(variable.content_type()) as usize],
                relocations: Vec::new(),
            };
            self.place(variable.operand(0), 0, &mut described).map(|()| described)
        };
        self.variables.iter().map(describe).collect()
    }

    /// Writes a constant into a variable.
    fn place(&self, value: Value<'m>, offset: usize, into: &mut Variable) -> Result<()> {
        let ty = value.ty();
        if value.is_zero() || value.kind() == ValueKind::Undefined {
        } else if let Some(bytes) = value.as_bytes() {
            into.bytes[offset..][..bytes.len()].copy_from_slice(&bytes);
        } else if matches!(ty.kind(), TypeKind::Struct | TypeKind::Array) {
            for index in 0..ty.len() as u32 {
                let member = value.member(index).ok_or_else(|| unsupported(value))?;
                self.place(member, offset + self.layout.offset(ty, index) as usize, into)?;
            }
        } else {
            let mut position = 8 * offset;
            for (part, bits) in self.evaluate(value)?.into_iter().zip(widths(&self.layout, ty)) {
                into.relocations.extend(part.relative.then_some(position as u32 / 8));
                for bit in 0..bits {
                    into.bytes[position / 8] |= ((part.value >> bit) as u8 & 1) << (position % 8);
                    position += 1;
                }
            }
        }
        Ok(())
    }

    /// The parts of a constant.
    pub(super) fn evaluate(&self, value: Value<'m>) -> Result<Vec<Constant>> {
        let (ty, widths) = (value.ty(), widths(&self.layout, value.ty()));
        let repeated = |byte| {
            let pattern = u128::from_ne_bytes([byte; 16]);
            Ok(widths.iter().map(|&bits| absolute(pattern & mask(bits))).collect())
        };
        match value.kind() {
            _ if value.is_zero() => repeated(0),
            ValueKind::Undefined => repeated(UNDEFINED),
            ValueKind::Function | ValueKind::Variable => Ok(vec![self.addresses[&value]]),
            ValueKind::Alias => self.evaluate(value.operand(0)),
            ValueKind::Expression if widths.len() == 1 => self
                .expression(value, widths[0])?
                .map(|it| vec![it])
                .ok_or_else(|| unsupported(value)),
            _ if ty.len() > 0 => {
                let member =
                    |index| self.evaluate(value.member(index).ok_or_else(|| unsupported(value))?);
                Ok((0..ty.len() as u32).map(member).collect::<Result<Vec<_>>>()?.concat())
            }
            _ => Ok(match value.as_words().ok_or_else(|| unsupported(value))?[..] {
                [low, high] => vec![absolute(u128::from(high) << 64 | u128::from(low))],
                ref words => words.iter().map(|&word| absolute(word)).collect(),
            }),
        }
    }

    fn expression(&self, value: Value<'m>, bits: u8) -> Result<Option<Constant>> {
        use Opcode::*;
        let [first] = self.evaluate(value.operand(0))?[..] else { return Ok(None) };
        // A number, and how many times the variables' base is in it.
        let (mut number, mut bases) = (first.value, i32::from(first.relative));
        match value.opcode() {
            Some(GetElementPtr) => match offset_terms(&self.layout, value) {
                (offset, terms) if terms.is_empty() => number = number.wrapping_add(offset as u128),
                _ => return Ok(None),
            },
            Some(opcode @ (Add | Sub)) => {
                let (second, sign) =
                    (self.evaluate(value.operand(1))?[0], if opcode == Add { 1 } else { -1 });
                number = number.wrapping_add(second.value.wrapping_mul(sign as u128));
                bases += sign * i32::from(second.relative);
            }
            Some(AddrSpaceCast) => {
                let (from, to) =
                    (space(self.family, value.operand(0).ty())?, space(self.family, value.ty())?);
                let is_own = matches!(to, Space::Shared | Space::Private);
                // No variable is at the address 0, even if its offset from the base is.
                let address = if first.relative && is_own { u64::MAX } else { number as u64 };
                number = address::cast(self.family, address, from, to, 0).into();
                bases *= i32::from(!is_own);
            }
            Some(Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast) => {}
            _ => return Ok(None),
        }
        // The base is a multiple of 2^32.
        Ok(match (bases, bits) {
            (0, _) | (_, ..=32) => Some(absolute(number & mask(bits))),
            (1, 64) => Some(Constant { value: number & mask(bits), relative: true }),
            _ => None,
        })
    }
}
