//! All that a writer of whole modules must copy from a type, a symbol or an instruction.
//!
//! Enumerations are numbered as in the C API, so none of this is part of the supported interface.
#![allow(missing_docs)]

use std::ptr::null_mut;

use crate::sys::{borrowed, llvm};
use crate::{Opcode, Type, TypeKind, Value, ValueKind};

/// What a struct type has besides its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StructForm {
    /// `None` for a literal struct. A numbered one has an empty name.
    pub name: Option<String>,
    /// Whether it has no padding.
    pub is_packed: bool,
    /// Whether its fields are unknown.
    pub is_opaque: bool,
}

/// A type such as `target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetType<'m> {
    pub name: String,
    pub types: Vec<Type<'m>>,
    pub numbers: Vec<u32>,
}

#[doc(hidden)]
impl<'m> Type<'m> {
    /// What a struct has besides its fields.
    pub fn struct_form(self) -> Option<StructForm> {
        (self.kind() == TypeKind::Struct).then(|| StructForm {
            name: (llvm!(LLVMIsLiteralStruct(self.raw)) == 0)
                .then(|| borrowed(llvm!(LLVMGetStructName(self.raw)))),
            is_packed: llvm!(LLVMIsPackedStruct(self.raw)) != 0,
            is_opaque: llvm!(LLVMIsOpaqueStruct(self.raw)) != 0,
        })
    }

    /// The parts of a target extension type.
    pub fn as_target_type(self) -> Option<TargetType<'m>> {
        const TARGET_EXTENSION: u32 = 20;
        let raw = self.raw;
        (llvm!(LLVMGetTypeKind(raw)) == TARGET_EXTENSION).then(|| TargetType {
            name: borrowed(llvm!(LLVMGetTargetExtTypeName(raw))),
            types: (0..llvm!(LLVMGetTargetExtTypeNumTypeParams(raw)))
                .map(|index| self.module.ty(llvm!(LLVMGetTargetExtTypeTypeParam(raw, index))))
                .collect(),
            numbers: (0..llvm!(LLVMGetTargetExtTypeNumIntParams(raw)))
                .map(|index| llvm!(LLVMGetTargetExtTypeIntParam(raw, index)))
                .collect(),
        })
    }
}

/// A group of symbols that a linker keeps or drops together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Comdat {
    /// Tells groups apart.
    pub id: usize,
    /// An `LLVMComdatSelectionKind`.
    pub selection: u32,
}

/// How a symbol is linked and placed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SymbolForm {
    /// An `LLVMLinkage`.
    pub linkage: u32,
    /// Default, hidden or protected, from 0.
    pub visibility: u32,
    /// Default, `dllimport` or `dllexport`, from 0.
    pub dll_storage: u32,
    /// None, `local_unnamed_addr` or `unnamed_addr`, from 0.
    pub unnamed_address: u32,
    /// An `LLVMThreadLocalMode`, of which 0 is not thread-local.
    pub thread_local: u32,
    /// In bytes; 0 if none is given.
    pub align: u32,
    /// Whether a variable is `externally_initialized`.
    pub is_externally_initialized: bool,
    /// Its group.
    pub comdat: Option<Comdat>,
}

/// What a function has besides its signature, attributes and body.
#[derive(Clone, Debug)]
pub struct FunctionForm<'m> {
    pub collector: String,
    pub personality: Option<Value<'m>>,
    pub prefix: Option<Value<'m>>,
    pub prologue: Option<Value<'m>>,
}

/// The keywords of an instruction that are simply there or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Keywords {
    /// Of `add`, `sub`, `mul` and `shl` only, as is `nuw`.
    pub nsw: bool,
    pub nuw: bool,
    pub exact: bool,
    pub inbounds: bool,
    pub volatile: bool,
    pub weak: bool,
    pub cleanup: bool,
    pub tail: bool,
    pub musttail: bool,
    pub notail: bool,
}

/// What inline assembly has besides its text and constraints.
#[derive(Clone, Copy, Debug)]
pub struct AssemblyForm<'m> {
    pub signature: Type<'m>,
    pub has_side_effects: bool,
    pub aligns_stack: bool,
    pub is_intel: bool,
    pub can_unwind: bool,
}

#[doc(hidden)]
impl<'m> Value<'m> {
    /// How a symbol is linked and placed.
    pub fn symbol_form(self) -> SymbolForm {
        assert!(self.is_symbol(), "{self} is no symbol");
        let (raw, is_variable) = (self.raw, self.kind() == ValueKind::Variable);
        let is_object = is_variable || self.is_function();
        let comdat = if is_object { llvm!(LLVMGetComdat(raw)) } else { null_mut() };
        SymbolForm {
            linkage: llvm!(LLVMGetLinkage(raw)),
            visibility: llvm!(LLVMGetVisibility(raw)),
            dll_storage: llvm!(LLVMGetDLLStorageClass(raw)),
            unnamed_address: llvm!(LLVMGetUnnamedAddress(raw)),
            thread_local: if is_variable { llvm!(LLVMGetThreadLocalMode(raw)) } else { 0 },
            align: if is_object { llvm!(LLVMGetAlignment(raw)) } else { 0 },
            is_externally_initialized: is_variable && llvm!(LLVMIsExternallyInitialized(raw)) != 0,
            comdat: (!comdat.is_null()).then(|| Comdat {
                id: comdat.addr(),
                selection: llvm!(LLVMGetComdatSelectionKind(comdat)),
            }),
        }
    }

    /// What a function has besides its signature, attributes and body.
    pub fn function_form(self) -> FunctionForm<'m> {
        let (raw, module) = (self.expect(ValueKind::Function), self.module);
        FunctionForm {
            collector: borrowed(llvm!(LLVMGetGC(raw))),
            personality: (llvm!(LLVMHasPersonalityFn(raw)) != 0)
                .then(|| module.value(llvm!(LLVMGetPersonalityFn(raw)))),
            prefix: (llvm!(LLVMHasPrefixData(raw)) != 0)
                .then(|| module.value(llvm!(LLVMGetPrefixData(raw)))),
            prologue: (llvm!(LLVMHasPrologueData(raw)) != 0)
                .then(|| module.value(llvm!(LLVMGetPrologueData(raw)))),
        }
    }

    /// The keywords of an instruction. Of a constant expression, only `inbounds` is read.
    pub fn keywords(self) -> Keywords {
        let (raw, mut words) = (self.raw, Keywords::default());
        match self.opcode() {
            Some(Opcode::GetElementPtr) => words.inbounds = llvm!(LLVMIsInBounds(raw)) != 0,
            _ if !self.is_instruction() => {}
            Some(Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl) => {
                words.nsw = llvm!(LLVMGetNSW(raw)) != 0;
                words.nuw = llvm!(LLVMGetNUW(raw)) != 0;
            }
            Some(Opcode::UDiv | Opcode::SDiv | Opcode::LShr | Opcode::AShr) => {
                words.exact = llvm!(LLVMGetExact(raw)) != 0;
            }
            Some(Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg) => {
                words.volatile = llvm!(LLVMGetVolatile(raw)) != 0;
                words.weak = self.is(Opcode::CmpXchg) && llvm!(LLVMGetWeak(raw)) != 0;
            }
            Some(Opcode::LandingPad) => words.cleanup = llvm!(LLVMIsCleanup(raw)) != 0,
            Some(Opcode::Call) => {
                let kind = llvm!(LLVMGetTailCallKind(raw));
                [words.tail, words.musttail, words.notail] = [1, 2, 3].map(|it| kind == it);
            }
            _ => {}
        }
        words
    }

    /// What inline assembly has besides its text and constraints.
    pub fn assembly_form(self) -> AssemblyForm<'m> {
        let raw = self.expect(ValueKind::Assembly);
        AssemblyForm {
            signature: self.module.ty(llvm!(LLVMGetInlineAsmFunctionType(raw))),
            has_side_effects: llvm!(LLVMGetInlineAsmHasSideEffects(raw)) != 0,
            aligns_stack: llvm!(LLVMGetInlineAsmNeedsAlignedStack(raw)) != 0,
            is_intel: llvm!(LLVMGetInlineAsmDialect(raw)) != 0,
            can_unwind: llvm!(LLVMGetInlineAsmCanUnwind(raw)) != 0,
        }
    }
}
