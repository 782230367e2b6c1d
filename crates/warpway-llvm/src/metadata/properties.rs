//! What only a writer of whole modules asks about types, symbols, instructions and attributes.
//! Enumerations are numbered as in the C API.

use std::ffi::c_char;
use std::iter::successors;
use std::ptr::null_mut;

use crate::sys::{Ref, borrowed, bytes, counted, llvm};
use crate::{Block, Builder, Module, Opcode, Ordering, Place, Type, TypeKind, Value, ValueKind};

crate::sys::more! {
    LLVMHalfTypeInContext(Ref) -> Ref;
    LLVMGetStructName(Ref) -> *const c_char;
    LLVMIsLiteralStruct(Ref) -> i32;
    LLVMIsPackedStruct(Ref) -> i32;
    LLVMIsOpaqueStruct(Ref) -> i32;
    LLVMGetTargetExtTypeName(Ref) -> *const c_char;
    LLVMGetTargetExtTypeNumTypeParams(Ref) -> u32;
    LLVMGetTargetExtTypeTypeParam(Ref, u32) -> Ref;
    LLVMGetTargetExtTypeNumIntParams(Ref) -> u32;
    LLVMGetTargetExtTypeIntParam(Ref, u32) -> u32;
    LLVMGetSourceFileName(Ref, *mut usize) -> *const c_char;
    LLVMGetModuleInlineAsm(Ref, *mut usize) -> *const c_char;
    LLVMGetFirstGlobalIFunc(Ref) -> Ref;
    LLVMGetNextGlobalIFunc(Ref) -> Ref;
    LLVMGetGlobalIFuncResolver(Ref) -> Ref;
    LLVMGetVisibility(Ref) -> u32;
    LLVMGetDLLStorageClass(Ref) -> u32;
    LLVMGetThreadLocalMode(Ref) -> u32;
    LLVMIsExternallyInitialized(Ref) -> i32;
    LLVMGetComdat(Ref) -> Ref;
    LLVMGetComdatSelectionKind(Ref) -> u32;
    LLVMGetGC(Ref) -> *const c_char;
    LLVMGetPersonalityFn(Ref) -> Ref;
    LLVMHasPrefixData(Ref) -> i32;
    LLVMGetPrefixData(Ref) -> Ref;
    LLVMHasPrologueData(Ref) -> i32;
    LLVMGetPrologueData(Ref) -> Ref;
    LLVMGetNSW(Ref) -> i32;
    LLVMGetNUW(Ref) -> i32;
    LLVMGetExact(Ref) -> i32;
    LLVMIsInBounds(Ref) -> i32;
    LLVMGetWeak(Ref) -> i32;
    LLVMIsCleanup(Ref) -> i32;
    LLVMGetTailCallKind(Ref) -> u32;
    LLVMGetAtomicSyncScopeID(Ref) -> u32;
    LLVMGetNumOperandBundles(Ref) -> u32;
    LLVMGetOperandBundleAtIndex(Ref, u32) -> Ref;
    LLVMGetOperandBundleTag(Ref, *mut usize) -> *const c_char;
    LLVMDisposeOperandBundle(Ref);
    LLVMGetInlineAsmFunctionType(Ref) -> Ref;
    LLVMGetInlineAsmHasSideEffects(Ref) -> i32;
    LLVMGetInlineAsmNeedsAlignedStack(Ref) -> i32;
    LLVMGetInlineAsmDialect(Ref) -> u32;
    LLVMGetInlineAsmCanUnwind(Ref) -> i32;
    LLVMGetBlockAddressFunction(Ref) -> Ref;
    LLVMGetBlockAddressBasicBlock(Ref) -> Ref;
    LLVMGetBasicBlockName(Ref) -> *const c_char;
    LLVMGetEnumAttributeKind(Ref) -> u32;
    LLVMIsEnumAttribute(Ref) -> i32;
    LLVMIsTypeAttribute(Ref) -> i32;
}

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
#[allow(missing_docs)]
pub struct TargetType<'m> {
    pub name: String,
    pub types: Vec<Type<'m>>,
    pub numbers: Vec<u32>,
}

impl<'m> Type<'m> {
    /// What a struct has besides its fields.
    pub fn struct_form(self) -> Option<StructForm> {
        (self.kind() == TypeKind::Struct).then(|| StructForm {
            name: (llvm!(MORE.LLVMIsLiteralStruct(self.raw)) == 0)
                .then(|| borrowed(llvm!(MORE.LLVMGetStructName(self.raw)))),
            is_packed: llvm!(MORE.LLVMIsPackedStruct(self.raw)) != 0,
            is_opaque: llvm!(MORE.LLVMIsOpaqueStruct(self.raw)) != 0,
        })
    }

    /// The parts of a target extension type.
    pub fn as_target_type(self) -> Option<TargetType<'m>> {
        const TARGET_EXTENSION: u32 = 20;
        let raw = self.raw;
        (llvm!(LLVMGetTypeKind(raw)) == TARGET_EXTENSION).then(|| TargetType {
            name: borrowed(llvm!(MORE.LLVMGetTargetExtTypeName(raw))),
            types: (0..llvm!(MORE.LLVMGetTargetExtTypeNumTypeParams(raw)))
                .map(|index| self.module.ty(llvm!(MORE.LLVMGetTargetExtTypeTypeParam(raw, index))))
                .collect(),
            numbers: (0..llvm!(MORE.LLVMGetTargetExtTypeNumIntParams(raw)))
                .map(|index| llvm!(MORE.LLVMGetTargetExtTypeIntParam(raw, index)))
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
#[allow(missing_docs)]
pub struct FunctionForm<'m> {
    pub collector: String,
    pub personality: Option<Value<'m>>,
    pub prefix: Option<Value<'m>>,
    pub prologue: Option<Value<'m>>,
}

/// The keywords of an instruction that are simply there or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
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
#[allow(missing_docs)]
pub struct AssemblyForm<'m> {
    pub signature: Type<'m>,
    pub has_side_effects: bool,
    pub aligns_stack: bool,
    pub is_intel: bool,
    pub can_unwind: bool,
}

/// One of LLVM's own attributes. [`Module::attribute_kind`] finds it by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttributeKind(u32);

/// What one of LLVM's own attributes holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttributeValue<'m> {
    /// A number, which is 0 for a plain flag.
    Number(u64),
    /// A type.
    Type(Type<'m>),
}

/// With which threads an atomic operation synchronises. [`Module::scope_name`] spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SyncScope(u32);

impl Module {
    /// `half`.
    pub fn half(&self) -> Type<'_> {
        self.ty(llvm!(MORE.LLVMHalfTypeInContext(self.context().raw())))
    }

    /// The name of the file that the module was compiled from.
    pub fn source_name(&self) -> String {
        counted(|length| llvm!(MORE.LLVMGetSourceFileName(self.raw, length)))
    }

    /// The assembly that stands outside every function.
    pub fn assembly(&self) -> String {
        counted(|length| llvm!(MORE.LLVMGetModuleInlineAsm(self.raw, length)))
    }

    /// Every `ifunc`, with the function that resolves it.
    pub fn resolvers(&self) -> Vec<(Value<'_>, Value<'_>)> {
        let first = self.maybe_value(llvm!(MORE.LLVMGetFirstGlobalIFunc(self.raw)));
        successors(first, |last| self.maybe_value(llvm!(MORE.LLVMGetNextGlobalIFunc(last.raw))))
            .map(|it| (it, self.value(llvm!(MORE.LLVMGetGlobalIFuncResolver(it.raw)))))
            .collect()
    }

    /// The attribute called `name`, if this LLVM has it.
    pub fn attribute_kind(&self, name: &str) -> Option<AttributeKind> {
        let kind = llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        (kind != 0).then_some(AttributeKind(kind))
    }

    /// The name of a scope, which is empty for all threads. The C API has no accessor for this, so
    /// it is read from a fence that is made for the purpose: keep the answer.
    pub fn scope_name(&self, scope: SyncScope) -> String {
        let scratch = self.context().module("");
        let block = scratch.add_function("f", scratch.void().function(&[])).add_block("");
        let fence = Builder::at_end(block).fence(Ordering::SeqCst);
        llvm!(LLVMSetAtomicSyncScopeID(fence.raw, scope.0));
        fence.to_string().split('"').nth(1).unwrap_or_default().to_owned()
    }
}

impl Block<'_> {
    /// The block's label, which may be empty.
    pub fn label(self) -> String {
        borrowed(llvm!(MORE.LLVMGetBasicBlockName(self.raw)))
    }
}

impl<'m> Value<'m> {
    /// The value's name, byte for byte.
    pub fn name_bytes(self) -> Vec<u8> {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self.live(), &mut length));
        bytes(start, length).to_vec()
    }

    /// Whether this is `poison`, as against `undef` or any other value.
    pub fn is_poison(self) -> bool {
        const POISON: u32 = 25;
        llvm!(LLVMGetValueKind(self.live())) == POISON
    }

    /// The function and the block of a `blockaddress`.
    pub fn as_block_address(self) -> Option<(Value<'m>, Block<'m>)> {
        const BLOCK_ADDRESS: u32 = 9;
        (llvm!(LLVMGetValueKind(self.live())) == BLOCK_ADDRESS).then(|| {
            (
                self.module.value(llvm!(MORE.LLVMGetBlockAddressFunction(self.raw))),
                self.module.block(llvm!(MORE.LLVMGetBlockAddressBasicBlock(self.raw))),
            )
        })
    }

    /// How a symbol is linked and placed.
    pub fn symbol_form(self) -> SymbolForm {
        assert!(self.is_symbol(), "{self} is no symbol");
        let (raw, is_variable) = (self.raw, self.kind() == ValueKind::Variable);
        let is_object = is_variable || self.is_function();
        let comdat = if is_object { llvm!(MORE.LLVMGetComdat(raw)) } else { null_mut() };
        SymbolForm {
            linkage: llvm!(LLVMGetLinkage(raw)),
            visibility: llvm!(MORE.LLVMGetVisibility(raw)),
            dll_storage: llvm!(MORE.LLVMGetDLLStorageClass(raw)),
            unnamed_address: llvm!(LLVMGetUnnamedAddress(raw)),
            thread_local: if is_variable { llvm!(MORE.LLVMGetThreadLocalMode(raw)) } else { 0 },
            align: if is_object { llvm!(LLVMGetAlignment(raw)) } else { 0 },
            is_externally_initialized: is_variable
                && llvm!(MORE.LLVMIsExternallyInitialized(raw)) != 0,
            comdat: (!comdat.is_null()).then(|| Comdat {
                id: comdat.addr(),
                selection: llvm!(MORE.LLVMGetComdatSelectionKind(comdat)),
            }),
        }
    }

    /// What a function has besides its signature, attributes and body.
    pub fn function_form(self) -> FunctionForm<'m> {
        let (raw, module) = (self.expect(ValueKind::Function), self.module);
        FunctionForm {
            collector: borrowed(llvm!(MORE.LLVMGetGC(raw))),
            personality: (llvm!(LLVMHasPersonalityFn(raw)) != 0)
                .then(|| module.value(llvm!(MORE.LLVMGetPersonalityFn(raw)))),
            prefix: (llvm!(MORE.LLVMHasPrefixData(raw)) != 0)
                .then(|| module.value(llvm!(MORE.LLVMGetPrefixData(raw)))),
            prologue: (llvm!(MORE.LLVMHasPrologueData(raw)) != 0)
                .then(|| module.value(llvm!(MORE.LLVMGetPrologueData(raw)))),
        }
    }

    /// The keywords of an instruction. Of a constant expression, only `inbounds` is read.
    pub fn keywords(self) -> Keywords {
        let (raw, mut words) = (self.raw, Keywords::default());
        match self.opcode() {
            Some(Opcode::GetElementPtr) => words.inbounds = llvm!(MORE.LLVMIsInBounds(raw)) != 0,
            _ if !self.is_instruction() => {}
            Some(Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl) => {
                words.nsw = llvm!(MORE.LLVMGetNSW(raw)) != 0;
                words.nuw = llvm!(MORE.LLVMGetNUW(raw)) != 0;
            }
            Some(Opcode::UDiv | Opcode::SDiv | Opcode::LShr | Opcode::AShr) => {
                words.exact = llvm!(MORE.LLVMGetExact(raw)) != 0;
            }
            Some(Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg) => {
                words.volatile = llvm!(LLVMGetVolatile(raw)) != 0;
                words.weak = self.is(Opcode::CmpXchg) && llvm!(MORE.LLVMGetWeak(raw)) != 0;
            }
            Some(Opcode::LandingPad) => words.cleanup = llvm!(MORE.LLVMIsCleanup(raw)) != 0,
            Some(Opcode::Call) => {
                let kind = llvm!(MORE.LLVMGetTailCallKind(raw));
                [words.tail, words.musttail, words.notail] = [1, 2, 3].map(|it| kind == it);
            }
            _ => {}
        }
        words
    }

    /// Makes any access to memory volatile, an atomic one too.
    pub fn make_volatile(self) {
        use Opcode::{AtomicRmw, CmpXchg, Load, Store};
        assert!([Load, Store, AtomicRmw, CmpXchg].map(Some).contains(&self.opcode()));
        llvm!(LLVMSetVolatile(self.raw, 1));
    }

    /// How a `cmpxchg` is ordered when it succeeds, and when it fails.
    pub fn exchange_orderings(self) -> [Ordering; 2] {
        assert!(self.is(Opcode::CmpXchg), "{self} is no cmpxchg");
        let success = llvm!(LLVMGetCmpXchgSuccessOrdering(self.raw));
        [success.into(), llvm!(LLVMGetCmpXchgFailureOrdering(self.raw)).into()]
    }

    /// What an `atomicrmw` computes, as an `LLVMAtomicRMWBinOp`.
    pub fn atomic_op_number(self) -> u32 {
        assert!(self.is(Opcode::AtomicRmw), "{self} is no atomicrmw");
        llvm!(LLVMGetAtomicRMWBinOp(self.raw))
    }

    /// With which threads an atomic operation or fence synchronises.
    pub fn atomic_scope(self) -> SyncScope {
        assert!(self.ordering() != Ordering::NotAtomic, "{self} is not atomic");
        SyncScope(llvm!(MORE.LLVMGetAtomicSyncScopeID(self.raw)))
    }

    /// The tags of a call's operand bundles.
    pub fn bundle_tags(self) -> Vec<String> {
        assert!(self.is_call(), "{self} is no call");
        let tag = |index| {
            let bundle = llvm!(MORE.LLVMGetOperandBundleAtIndex(self.raw, index));
            let tag = counted(|length| llvm!(MORE.LLVMGetOperandBundleTag(bundle, length)));
            llvm!(MORE.LLVMDisposeOperandBundle(bundle));
            tag
        };
        (0..llvm!(MORE.LLVMGetNumOperandBundles(self.raw))).map(tag).collect()
    }

    /// What inline assembly has besides its text and constraints.
    pub fn assembly_form(self) -> AssemblyForm<'m> {
        let raw = self.expect(ValueKind::Assembly);
        AssemblyForm {
            signature: self.module.ty(llvm!(MORE.LLVMGetInlineAsmFunctionType(raw))),
            has_side_effects: llvm!(MORE.LLVMGetInlineAsmHasSideEffects(raw)) != 0,
            aligns_stack: llvm!(MORE.LLVMGetInlineAsmNeedsAlignedStack(raw)) != 0,
            is_intel: llvm!(MORE.LLVMGetInlineAsmDialect(raw)) != 0,
            can_unwind: llvm!(MORE.LLVMGetInlineAsmCanUnwind(raw)) != 0,
        }
    }

    /// LLVM's own attributes of a function or call, except those that hold ranges.
    pub fn builtin_attributes(self, place: Place) -> Vec<(AttributeKind, AttributeValue<'m>)> {
        let index = match place {
            Place::Function => u32::MAX,
            Place::Result => 0,
            Place::Parameter(index) => index + 1,
        };
        let mut all;
        if self.is_call() {
            all = vec![null_mut(); llvm!(LLVMGetCallSiteAttributeCount(self.raw, index)) as usize];
            llvm!(LLVMGetCallSiteAttributes(self.raw, index, all.as_mut_ptr()));
        } else {
            let function = self.expect(ValueKind::Function);
            all = vec![null_mut(); llvm!(LLVMGetAttributeCountAtIndex(function, index)) as usize];
            llvm!(LLVMGetAttributesAtIndex(function, index, all.as_mut_ptr()));
        }
        let read = |raw: Ref| {
            let value = if llvm!(MORE.LLVMIsEnumAttribute(raw)) != 0 {
                AttributeValue::Number(llvm!(LLVMGetEnumAttributeValue(raw)))
            } else if llvm!(MORE.LLVMIsTypeAttribute(raw)) != 0 {
                AttributeValue::Type(self.module.ty(llvm!(LLVMGetTypeAttributeValue(raw))))
            } else {
                return None;
            };
            Some((AttributeKind(llvm!(MORE.LLVMGetEnumAttributeKind(raw))), value))
        };
        all.into_iter().filter_map(read).collect()
    }
}
