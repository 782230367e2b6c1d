//! Types.

use std::fmt;

use crate::Module;
use crate::sys::{Ref, llvm, owned};

const METADATA: u32 = 14;
const TOKEN: u32 = 16;

/// A type. Equal types are the same object.
#[derive(Clone, Copy)]
pub struct Type<'m> {
    pub(crate) raw: Ref,
    pub(crate) module: &'m Module,
}

/// The kinds of type that the compiler tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeKind {
    /// `void`.
    Void,
    /// An integer of this many bits.
    Int(u32),
    /// An IEEE float of this many bits; 80 is x87's.
    Float(u32),
    /// A pointer into this address space.
    Pointer(u32),
    /// A struct.
    Struct,
    /// An array.
    Array,
    /// A vector of fixed length.
    Vector,
    /// A function's signature.
    Function,
    /// Labels, tokens, metadata, `bfloat` and what belongs to one processor.
    Other,
}

/// What a scalar, or each lane of a vector, is: with its bits, or its address space.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Class {
    Int(u32),
    Float(u32),
    Pointer(u32),
}

impl Module {
    pub(crate) fn ty(&self, raw: Ref) -> Type<'_> {
        assert!(!raw.is_null(), "LLVM returned a type");
        Type { raw, module: self }
    }

    /// `void`.
    pub fn void(&self) -> Type<'_> {
        self.ty(llvm!(LLVMVoidTypeInContext(self.context().raw())))
    }

    /// The integer type of `bits` bits.
    pub fn int(&self, bits: u32) -> Type<'_> {
        assert!((1..=1 << 23).contains(&bits), "no integer has {bits} bits");
        self.ty(llvm!(LLVMIntTypeInContext(self.context().raw(), bits)))
    }

    /// `half`.
    pub fn half(&self) -> Type<'_> {
        self.ty(llvm!(LLVMHalfTypeInContext(self.context().raw())))
    }

    /// `float`.
    pub fn float(&self) -> Type<'_> {
        self.ty(llvm!(LLVMFloatTypeInContext(self.context().raw())))
    }

    /// `double`.
    pub fn double(&self) -> Type<'_> {
        self.ty(llvm!(LLVMDoubleTypeInContext(self.context().raw())))
    }

    /// `ptr`.
    pub fn ptr(&self) -> Type<'_> {
        self.ptr_in(0)
    }

    /// A pointer into `address_space`.
    pub fn ptr_in(&self, address_space: u32) -> Type<'_> {
        assert!(address_space < 1 << 24, "there is no address space {address_space}");
        self.ty(llvm!(LLVMPointerTypeInContext(self.context().raw(), address_space)))
    }

    /// `[count x i8]`.
    pub fn bytes(&self, count: u64) -> Type<'_> {
        self.int(8).array(count)
    }

    /// A struct with ordinary padding.
    pub fn struct_of(&self, fields: &[Type<'_>]) -> Type<'_> {
        assert!(fields.iter().all(|field| field.is_member()), "no struct holds {fields:?}");
        let mut fields: Vec<_> = fields.iter().map(|&field| self.own_type(field)).collect();
        let (start, count) = (fields.as_mut_ptr(), fields.len() as u32);
        self.ty(llvm!(LLVMStructTypeInContext(self.context().raw(), start, count, 0)))
    }
}

impl<'m> Type<'m> {
    /// The module that the type was asked of.
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// What kind of type this is.
    pub fn kind(self) -> TypeKind {
        match llvm!(LLVMGetTypeKind(self.raw)) {
            0 => TypeKind::Void,
            1 => TypeKind::Float(16),
            2 => TypeKind::Float(32),
            3 => TypeKind::Float(64),
            4 => TypeKind::Float(80),
            5 => TypeKind::Float(128),
            8 => TypeKind::Int(llvm!(LLVMGetIntTypeWidth(self.raw))),
            9 => TypeKind::Function,
            10 => TypeKind::Struct,
            11 => TypeKind::Array,
            12 => TypeKind::Pointer(llvm!(LLVMGetPointerAddressSpace(self.raw))),
            13 => TypeKind::Vector,
            _ => TypeKind::Other,
        }
    }

    fn number(self) -> u32 {
        llvm!(LLVMGetTypeKind(self.raw))
    }

    /// Whether an array, a struct or a variable can hold one.
    pub(crate) fn is_member(self) -> bool {
        const LABEL: u32 = 7;
        !matches!(self.kind(), TypeKind::Void | TypeKind::Function)
            && ![LABEL, METADATA, TOKEN].contains(&self.number())
    }

    /// Whether its size is a number of bytes, as that of a scalable vector is not.
    pub(crate) fn has_fixed_size(self) -> bool {
        const SCALABLE: u32 = 17;
        // A struct that holds such a vector is sized only if it holds nothing else.
        let mut first = self;
        while matches!(first.kind(), TypeKind::Struct | TypeKind::Array) && first.len() > 0 {
            first = first.member(0);
        }
        self.is_sized() && first.number() != SCALABLE
    }

    pub(crate) fn class(self) -> Option<Class> {
        const DOUBLE_DOUBLE: u32 = 6;
        const BFLOAT: u32 = 18;
        Some(match self.scalar().kind() {
            TypeKind::Int(bits) => Class::Int(bits),
            TypeKind::Float(bits) => Class::Float(bits),
            TypeKind::Pointer(space) => Class::Pointer(space),
            _ if self.scalar().number() == BFLOAT => Class::Float(16),
            _ if self.scalar().number() == DOUBLE_DOUBLE => Class::Float(128),
            _ => return None,
        })
    }

    pub(crate) fn lanes(self) -> Option<u64> {
        (self.kind() == TypeKind::Vector).then(|| self.len())
    }

    /// Whether this is `void`.
    pub fn is_void(self) -> bool {
        self.kind() == TypeKind::Void
    }

    /// Whether this is a pointer.
    pub fn is_pointer(self) -> bool {
        matches!(self.kind(), TypeKind::Pointer(_))
    }

    /// Whether values of the type take a known amount of memory.
    pub fn is_sized(self) -> bool {
        llvm!(LLVMTypeIsSized(self.raw)) != 0
    }

    /// An array of `count` of these.
    pub fn array(self, count: u64) -> Type<'m> {
        assert!(self.is_member(), "there is no array of {self}");
        self.module.ty(llvm!(LLVMArrayType2(self.raw, count)))
    }

    /// A vector of `count` of these.
    pub fn vector(self, count: u32) -> Type<'m> {
        assert!(
            count > 0 && self.class().is_some() && self.lanes().is_none(),
            "there is no vector of {count} {self}"
        );
        self.module.ty(llvm!(LLVMVectorType(self.raw, count)))
    }

    /// The type of a function that returns this.
    pub fn function(self, parameters: &[Type<'_>]) -> Type<'m> {
        self.signature(parameters, false)
    }

    /// The type of a function that returns this, and that may take further arguments.
    pub fn signature(self, parameters: &[Type<'_>], variadic: bool) -> Type<'m> {
        assert!(
            self.is_void() || self.is_member() || self.number() == TOKEN,
            "nothing returns {self}"
        );
        let passes = |it: &Type<'_>| it.is_member() || [TOKEN, METADATA].contains(&it.number());
        assert!(parameters.iter().all(passes), "no function takes {parameters:?}");
        let mut parameters: Vec<_> =
            parameters.iter().map(|&it| self.module.own_type(it)).collect();
        let (start, count) = (parameters.as_mut_ptr(), parameters.len() as u32);
        self.module.ty(llvm!(LLVMFunctionType(self.raw, start, count, variadic.into())))
    }

    /// The number of members of a struct, array or vector; 0 for other types.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(self) -> u64 {
        match self.kind() {
            TypeKind::Struct => llvm!(LLVMCountStructElementTypes(self.raw)).into(),
            TypeKind::Array => llvm!(LLVMGetArrayLength2(self.raw)),
            TypeKind::Vector => llvm!(LLVMGetVectorSize(self.raw)).into(),
            _ => 0,
        }
    }

    /// The type of member `index` of a struct, or of every member of an array or vector.
    pub fn member(self, index: u32) -> Type<'m> {
        self.module.ty(match self.kind() {
            TypeKind::Struct if u64::from(index) < self.len() => {
                llvm!(LLVMStructGetTypeAtIndex(self.raw, index))
            }
            TypeKind::Array | TypeKind::Vector => llvm!(LLVMGetElementType(self.raw)),
            _ => panic!("{self} has no member {index}"),
        })
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar(self) -> Type<'m> {
        if self.kind() == TypeKind::Vector { self.member(0) } else { self }
    }

    /// Whether `test` holds for this type or for any that is nested in it.
    pub fn any(self, test: &impl Fn(Type<'m>) -> bool) -> bool {
        test(self)
            || match self.kind() {
                TypeKind::Struct => {
                    (0..self.len() as u32).any(|index| self.member(index).any(test))
                }
                TypeKind::Array | TypeKind::Vector => self.member(0).any(test),
                _ => false,
            }
    }

    pub(crate) fn expect_function(self) {
        assert_eq!(self.kind(), TypeKind::Function, "{self} is not a signature");
    }

    /// What a signature returns.
    pub fn result(self) -> Type<'m> {
        self.expect_function();
        self.module.ty(llvm!(LLVMGetReturnType(self.raw)))
    }

    /// The fixed parameters of a signature.
    pub fn parameters(self) -> Vec<Type<'m>> {
        self.expect_function();
        let mut types = vec![std::ptr::null_mut(); llvm!(LLVMCountParamTypes(self.raw)) as usize];
        llvm!(LLVMGetParamTypes(self.raw, types.as_mut_ptr()));
        types.into_iter().map(|raw| self.module.ty(raw)).collect()
    }

    /// Whether a signature takes further arguments.
    pub fn is_variadic(self) -> bool {
        self.expect_function();
        llvm!(LLVMIsFunctionVarArg(self.raw)) != 0
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&owned(llvm!(LLVMPrintTypeToString(self.raw))))
    }
}

crate::value::identity!(Type);
