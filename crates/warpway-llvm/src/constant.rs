//! Making and reading constants.

use crate::sys::{bytes, counted, llvm};
use crate::versions::Class;
use crate::{Block, Linkage, Module, Type, TypeKind, Value, ValueKind};

impl Module {
    /// An `i1`.
    pub fn bool(&self, value: bool) -> Value<'_> {
        self.int(1).constant(value.into())
    }

    /// An `i32`.
    pub fn i32(&self, value: u32) -> Value<'_> {
        self.int(32).constant(value.into())
    }

    /// An `i64`.
    pub fn i64(&self, value: u64) -> Value<'_> {
        self.int(64).constant(value)
    }

    /// An array of these bytes.
    pub fn const_bytes(&self, content: &[u8]) -> Value<'_> {
        let (context, start) = (self.context().raw(), content.as_ptr().cast());
        self.value(llvm!(LLVMConstStringInContext2(context, start, content.len(), 1)))
    }

    /// A struct of these constants, without padding.
    pub fn const_packed(&self, fields: &[Value<'_>]) -> Value<'_> {
        assert!(
            fields.iter().all(|it| it.is_constant() && it.ty().is_member()),
            "no struct holds {fields:?}"
        );
        let mut fields: Vec<_> = fields.iter().map(|&field| self.own(field)).collect();
        let (start, count) = (fields.as_mut_ptr(), fields.len() as u32);
        self.value(llvm!(LLVMConstStructInContext(self.context().raw(), start, count, 1)))
    }

    /// The address of a private, read-only copy of `value`.
    pub fn add_constant(&self, name: &str, value: Value<'_>, align: u32) -> Value<'_> {
        let variable = self.add_variable(name, value.ty(), 0);
        variable.set_initializer(Some(value));
        variable.set_read_only(true);
        variable.set_linkage(Linkage::Private);
        variable.set_align(align);
        variable
    }
}

impl<'m> Type<'m> {
    /// The integer `value`, cut to this type's width, or a pointer with that address.
    pub fn constant(self, value: u64) -> Value<'m> {
        self.module.value(match self.kind() {
            TypeKind::Int(bits) => {
                llvm!(LLVMConstInt(self.raw, value & (u64::MAX >> 64u32.saturating_sub(bits)), 0))
            }
            TypeKind::Pointer(_) => llvm!(LLVMConstIntToPtr(self.module.i64(value).raw, self.raw)),
            _ => panic!("{self} is no integer or pointer"),
        })
    }

    /// The value whose bits are all zero.
    pub fn zero(self) -> Value<'m> {
        assert!(self.is_sized(), "{self} has no zero");
        self.module.value(llvm!(LLVMConstNull(self.raw)))
    }

    /// `poison`.
    pub fn poison(self) -> Value<'m> {
        assert!(
            !matches!(self.kind(), TypeKind::Void | TypeKind::Function),
            "{self} has no values"
        );
        self.module.value(llvm!(LLVMGetPoison(self.raw)))
    }
}

impl<'m> Value<'m> {
    pub(crate) fn expect_constant(self) -> crate::sys::Ref {
        assert!(self.is_constant(), "{self} is no constant");
        self.raw
    }

    fn is_small_int(self) -> bool {
        self.kind() == ValueKind::Int && matches!(self.ty().kind(), TypeKind::Int(..=64))
    }

    /// A constant integer of up to 64 bits, zero-extended.
    pub fn as_u64(self) -> Option<u64> {
        self.is_small_int().then(|| llvm!(LLVMConstIntGetZExtValue(self.raw)))
    }

    /// A constant integer of up to 64 bits, sign-extended.
    pub fn as_i64(self) -> Option<i64> {
        self.is_small_int().then(|| llvm!(LLVMConstIntGetSExtValue(self.raw)))
    }

    /// The bits of a constant integer or float of any width, in 64-bit words from the lowest.
    /// The C API has no accessor for these, so they are read by folding.
    pub fn as_words(self) -> Option<Vec<u64>> {
        let (TypeKind::Int(bits) | TypeKind::Float(bits)) = self.ty().kind() else { return None };
        let (builder, ty) = (crate::Builder::new(self.module), self.module.int(bits));
        matches!(self.kind(), ValueKind::Int | ValueKind::Data).then_some(())?;
        let whole = builder.cast(crate::Opcode::BitCast, self, ty);
        let word = |shift: u32| {
            let shifted = builder.binary(crate::Opcode::LShr, whole, ty.constant(shift.into()));
            builder.resize(shifted, self.module.int(64), false).as_u64()
        };
        (0..bits).step_by(64).map(word).collect()
    }

    /// Whether this is a constant whose bits are all zero.
    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.live())) != 0
    }

    /// Whether this is `poison`, as against `undef` or any other value.
    pub fn is_poison(self) -> bool {
        self.class() == Class::Poison
    }

    /// The function and the block of a `blockaddress`.
    pub fn as_block_address(self) -> Option<(Value<'m>, Block<'m>)> {
        (self.class() == Class::BlockAddress).then(|| {
            (
                self.module.value(llvm!(LLVMGetBlockAddressFunction(self.raw))),
                self.module.block(llvm!(LLVMGetBlockAddressBasicBlock(self.raw))),
            )
        })
    }

    /// The content of a constant array of `i8` that is spelt out.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        let is_text =
            self.class() == Class::DataArray && llvm!(LLVMIsConstantString(self.raw)) != 0;
        is_text.then(|| {
            let mut length = 0;
            let start = llvm!(LLVMGetAsString(self.raw, &mut length));
            bytes(start, length).to_vec()
        })
    }

    /// Member `index` of a constant array, struct or vector, however it is spelt.
    pub fn member(self, index: u32) -> Option<Value<'m>> {
        (u64::from(index) < self.ty().len())
            .then(|| llvm!(LLVMGetAggregateElement(self.expect_constant(), index)))
            .and_then(|raw| self.module.maybe_value(raw))
    }

    /// This constant pointer, seen from another address space.
    pub fn const_address_space_cast(self, ty: Type<'_>) -> Value<'m> {
        assert!(self.ty().is_pointer() && ty.is_pointer() && self.ty() != ty);
        self.module
            .value(llvm!(LLVMConstAddrSpaceCast(self.expect_constant(), self.module.own_type(ty))))
    }

    /// The text and the constraints of inline assembly.
    pub fn as_assembly(self) -> Option<(String, String)> {
        (self.kind() == ValueKind::Assembly).then(|| {
            (
                counted(|length| llvm!(LLVMGetInlineAsmAsmString(self.raw, length))),
                counted(|length| llvm!(LLVMGetInlineAsmConstraintString(self.raw, length))),
            )
        })
    }
}
