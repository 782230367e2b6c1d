//! Lays variables out one after the other, as plain bytes.

use warpway_llvm::{Layout, Linkage, Module, Opcode, Value, ValueKind};

use crate::analysis::addresses::constant_offset;
use crate::ir::{self, Space};
use crate::passes::legalize;
use crate::{Error, Result};

/// Atomics work on whole words, and so may reach past a variable's end.
const WORD: usize = 8;

pub(crate) struct Packed<'m> {
    module: &'m Module,
    /// Their initial values, in which an address is an offset from the start.
    pub(crate) bytes: Vec<u8>,
    pub(crate) align: u32,
    /// Where each variable starts.
    pub(crate) offsets: Vec<(Value<'m>, u64)>,
    /// Where those addresses are. Each has 64 bits.
    pub(crate) pointers: Vec<u64>,
}

impl<'m> Packed<'m> {
    /// The initial values may point only to these same variables.
    pub(crate) fn of(module: &'m Module, variables: &[Value<'m>]) -> Result<Packed<'m>> {
        let (layout, mut addresses) = (module.layout(), Vec::new());
        let (bytes, offsets, pointers) = Default::default();
        let mut packed = Packed { module, bytes, align: WORD as u32, offsets, pointers };
        for &variable in variables {
            let ty = variable.content_type();
            let align = variable.align().max(layout.align(ty));
            let start = packed.bytes.len().next_multiple_of(align as usize);
            packed.bytes.resize(start + layout.size(ty).max(1) as usize, 0);
            packed.align = packed.align.max(align);
            packed.offsets.push((variable, start as u64));
            let mut parts = Vec::new();
            if let Some(value) = variable.initializer() {
                legalize::lay_out(&layout, value, start as u64, &mut packed.bytes, &mut parts);
            }
            addresses.extend(parts.into_iter().map(|(offset, value)| (variable, offset, value)));
        }
        packed.bytes.resize(packed.bytes.len().next_multiple_of(WORD), 0);

        let offsets = packed.offsets.iter().copied().collect();
        for (variable, offset, value) in addresses {
            let size = layout.store_size(value.ty()) as usize;
            let number = match evaluate(&layout, &offsets, value) {
                Some((number, 0)) if size <= WORD => number,
                Some((number, 1)) if size == WORD => {
                    packed.pointers.push(offset);
                    number
                }
                _ => {
                    return Err(Error::Input(format!(
                        "this target has nothing for `{value}` in the initial value of `{}`",
                        ir::path_of(variable)
                    )));
                }
            };
            packed.bytes[offset as usize..][..size].copy_from_slice(&number.to_le_bytes()[..size]);
        }
        Ok(packed)
    }

    /// Adds `base` to each address.
    pub(super) fn relocate(&mut self, base: u64) {
        for &offset in &self.pointers {
            let word = self.bytes[offset as usize..].first_chunk_mut().expect("it is a word");
            *word = u64::from_le_bytes(*word).wrapping_add(base).to_le_bytes();
        }
    }

    pub(super) fn add_variable(&self, name: &str, space: Space) -> Value<'m> {
        let value = self.module.const_bytes(&self.bytes);
        let variable = self.module.add_variable(name, value.ty(), space as u32);
        variable.set_initializer(Some(value));
        variable.set_linkage(Linkage::Internal);
        variable.set_read_only(space == Space::Constant);
        variable.set_align(self.align);
        variable
    }
}

/// A constant as a number, and how many times the address of the start is to be added to it.
fn evaluate<'m>(
    layout: &Layout,
    offsets: &std::collections::HashMap<Value<'m>, u64>,
    value: Value<'m>,
) -> Option<(u64, i32)> {
    use Opcode::*;
    let operand = |index| evaluate(layout, offsets, value.operand(index));
    let add = |(a, m): (u64, i32), (b, n): (u64, i32)| (a.wrapping_add(b), m + n);
    match value.opcode() {
        None if value.kind() == ValueKind::Variable => Some((*offsets.get(&value)?, 1)),
        None if value.is_zero() => Some((0, 0)),
        None => Some((value.as_u64()?, 0)),
        Some(GetElementPtr) => Some(add(operand(0)?, (constant_offset(layout, value)? as u64, 0))),
        Some(Add) => Some(add(operand(0)?, operand(1)?)),
        Some(Sub) => Some(add(operand(0)?, operand(1).map(|(b, n)| (b.wrapping_neg(), -n))?)),
        Some(Trunc | PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast) => operand(0),
        Some(_) => None,
    }
}
