//! Reading constant memory: markers, vtables, strings.

use warpway_llvm::{Layout, Opcode, TypeKind, Value, ValueKind};

use super::addresses::split;

/// A place in a read-only variable.
#[derive(Clone, Copy)]
pub(crate) struct Constant<'m> {
    value: Value<'m>,
    start: u64,
}

impl<'m> Constant<'m> {
    /// What `pointer` points at, if that is constant.
    pub(crate) fn at(pointer: Value<'m>) -> Option<Constant<'m>> {
        let (base, offset) = split(&pointer.module().layout(), pointer);
        let value = base.is_read_only().then(|| base.initializer())??;
        Some(Constant { value, start: offset.try_into().ok()? })
    }

    /// The start of a variable that holds `value`.
    pub(crate) fn of(value: Value<'m>) -> Constant<'m> {
        Constant { value, start: 0 }
    }

    pub(crate) fn advanced(self, bytes: u64) -> Constant<'m> {
        Constant { start: self.start + bytes, ..self }
    }

    fn layout(&self) -> Layout {
        self.value.module().layout()
    }

    /// The bytes from here to the variable's end.
    pub(crate) fn size(&self) -> u64 {
        self.layout().size(self.value.ty()).saturating_sub(self.start)
    }

    /// The scalar or string that covers `offset`, and the offset within it.
    fn leaf(&self, layout: &Layout, offset: u64) -> Option<(Value<'m>, u64)> {
        let (mut value, mut offset) = (self.value, self.start + offset);
        loop {
            let ty = value.ty();
            let index = match ty.kind() {
                _ if offset >= layout.size(ty) => return None,
                TypeKind::Array
                    if ty.member(0).kind() == TypeKind::Int(8)
                        && value.kind() != ValueKind::Aggregate =>
                {
                    return Some((value, offset));
                }
                TypeKind::Struct => {
                    (0..ty.len() as u32).rfind(|&it| layout.offset(ty, it) <= offset)?
                }
                TypeKind::Array => (offset / layout.size(ty.member(0))) as u32,
                _ => return Some((value, offset)),
            };
            offset -= layout.offset(ty, index);
            value = value.member(index)?;
        }
    }

    /// `count` bytes, unless they hold the address of a symbol. Undefined bytes read as zero.
    pub(crate) fn bytes(&self, offset: u64, count: u64) -> Option<Vec<u8>> {
        let (layout, mut bytes) = (self.layout(), Vec::new());
        while (bytes.len() as u64) < count {
            let (leaf, within) = self.leaf(&layout, offset + bytes.len() as u64)?;
            let number = if leaf.is(Opcode::IntToPtr) { leaf.operand(0) } else { leaf };
            let size = layout.size(leaf.ty()) as usize;
            let content = match number.as_u64() {
                Some(number) => number.to_le_bytes()[..size].to_vec(),
                None if leaf.is_zero() || leaf.kind() == ValueKind::Undefined => vec![0; size],
                None => leaf.as_bytes()?,
            };
            bytes.extend(&content[within as usize..]);
        }
        bytes.truncate(count as usize);
        Some(bytes)
    }

    pub(crate) fn word(&self, offset: u64) -> Option<u64> {
        Some(u64::from_le_bytes(self.bytes(offset, 8)?.try_into().ok()?))
    }

    /// The bytes before the first NUL.
    pub(crate) fn c_string(&self) -> Option<Vec<u8>> {
        let mut bytes = self.bytes(0, self.size())?;
        bytes.truncate(bytes.iter().position(|&byte| byte == 0)?);
        Some(bytes)
    }

    pub(crate) fn pointer(&self, offset: u64) -> Option<Value<'m>> {
        let (leaf, within) = self.leaf(&self.layout(), offset)?;
        (within == 0 && leaf.ty().is_pointer()).then_some(leaf)
    }

    pub(crate) fn function(&self, offset: u64) -> Option<Value<'m>> {
        self.pointer(offset).filter(|pointer| pointer.is_function())
    }

    /// What the pointer at `offset` points at.
    pub(crate) fn follow(&self, offset: u64) -> Option<Constant<'m>> {
        Constant::at(self.pointer(offset)?)
    }
}
