//! Sizes, alignments and offsets.

use std::cell::RefCell;

use crate::sys::{Ref, c_string, llvm};
use crate::{Context, Machine, Type, TypeKind};

/// A data layout.
pub struct Layout(Ref, RefCell<Vec<Context>>);

impl Layout {
    /// `text` always comes from LLVM, which aborts on a malformed one.
    pub(crate) fn parse(text: &str) -> Layout {
        let text = c_string(text);
        Layout(llvm!(LLVMCreateTargetData(text.as_ptr())), RefCell::default())
    }

    /// LLVM remembers the offsets of a struct by its address, so its context must outlive this.
    #[track_caller]
    fn sized(&self, ty: Type<'_>) -> Ref {
        assert!(ty.has_fixed_size(), "{ty} has no size");
        let (context, mut known) = (ty.module.context(), self.1.borrow_mut());
        if known.iter().all(|other| other.raw() != context.raw()) {
            known.push(context.clone());
        }
        ty.raw
    }

    /// The layout of `machine`.
    pub fn of(machine: &Machine) -> Layout {
        Layout::parse(machine.layout_text())
    }

    /// Bytes from one element of an array of `ty` to the next.
    pub fn size(&self, ty: Type<'_>) -> u64 {
        llvm!(LLVMABISizeOfType(self.0, self.sized(ty)))
    }

    /// Bytes that a store of `ty` may write.
    pub fn store_size(&self, ty: Type<'_>) -> u64 {
        llvm!(LLVMStoreSizeOfType(self.0, self.sized(ty)))
    }

    /// The alignment of `ty`, in bytes.
    pub fn align(&self, ty: Type<'_>) -> u32 {
        llvm!(LLVMABIAlignmentOfType(self.0, self.sized(ty)))
    }

    /// Where member `index` of a struct, array or vector starts.
    pub fn offset(&self, ty: Type<'_>, index: u32) -> u64 {
        if ty.kind() != TypeKind::Struct {
            return u64::from(index) * self.size(ty.member(0));
        }
        assert!(u64::from(index) < ty.len(), "{ty} has no field {index}");
        llvm!(LLVMOffsetOfElement(self.0, self.sized(ty), index))
    }

    /// Whether pointers have 64 bits and the low byte comes first.
    #[doc(hidden)]
    pub fn is_64_bit_little_endian(&self) -> bool {
        const LITTLE_ENDIAN: u32 = 1;
        llvm!(LLVMPointerSize(self.0)) == 8 && llvm!(LLVMByteOrder(self.0)) == LITTLE_ENDIAN
    }
}

impl Drop for Layout {
    fn drop(&mut self) {
        llvm!(LLVMDisposeTargetData(self.0));
    }
}
