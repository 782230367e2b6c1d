//! Calls: of the module's functions, and of those that stand for SPIR-V's instructions.

use rspirv::spirv::{Capability, Op, OpenclStd100Op as Cl};
use warpway_typed::mangle::{CType, mangle};

use super::Reader;
use super::build::emit;
use super::decode::Instruction;
use super::error::{Result, invalid, unsupported};
use super::preamble::Set;
use super::text::{list, quoted};
use super::types::{Kind, Type};
use super::values::Value;
use crate::grammar::{self, Operation};
use crate::{Environment, builtins, notes};

/// An argument of a builtin, with its type in C.
pub(super) type Argument = (Value, CType);

/// Whether a kernel may have an instruction that OpenCL C may have no name for.
fn is_for_kernels(op: Op) -> bool {
    use Capability::*;
    let needs = grammar::of(op as u32).map_or(&[][..], |it| it.capabilities);
    let is_known = |it: &Capability| {
        matches!(
            it,
            Kernel
                | Groups
                | Pipes
                | DeviceEnqueue
                | SubgroupDispatch
                | NamedBarrier
                | PipeStorage
                | GroupNonUniformQuad
                | SubgroupBallotKHR
                | SubgroupBufferBlockIOINTEL
                | SubgroupImageBlockIOINTEL
                | SplitBarrierINTEL
        )
    };
    !builtins::rows_for(Operation::Core(op)).is_empty()
        || needs.iter().any(is_known)
        || matches!(op, Op::SampledImage | Op::Image | Op::ImageSampleExplicitLod)
        || matches!(op, Op::ImageRead | Op::ImageFetch | Op::ImageWrite)
}

impl<'a> Reader<'a> {
    /// Every instruction that LLVM has no instruction for.
    pub(super) fn call(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Value> {
        let (operation, words) = match it.op {
            Op::FunctionCall => return self.call_function(it),
            Op::FunctionPointerCallINTEL => return self.call_pointer(it, ty),
            Op::ExpectKHR => return self.value(it.word(0)?),
            Op::AssumeTrueKHR => {
                let condition = self.value(it.word(0)?)?.expect(&Type::int(1))?;
                return self.intrinsic("assume", &[], ty, &[condition]);
            }
            Op::VariableLengthArrayINTEL
            | Op::UntypedVariableLengthArrayINTEL
            | Op::SaveMemoryINTEL
            | Op::RestoreMemoryINTEL => {
                return self.use_stack(it, ty);
            }
            // It is only a hint.
            Op::UntypedPrefetchKHR => return Ok(Value::undefined(ty)),
            Op::UntypedGroupAsyncCopyKHR => return self.copy_untyped(it, ty),
            Op::FmaKHR => (Operation::Extended(Cl::fma), it.words),
            Op::AtomicCompareExchangeWeak => (Operation::Core(Op::AtomicCompareExchange), it.words),
            Op::ExtInst if self.set_of(it) == Some(Set::OpenCl) => {
                (Operation::Extended(it.choice(1, Cl::from_u32)?), it.from(2))
            }
            Op::ExtInst => return invalid("the instruction set has not been imported"),
            op if is_for_kernels(op) => (Operation::Core(op), it.words),
            _ => return unsupported("this instruction, in a function of a kernel,"),
        };
        let least = operation
            .operands()
            .iter()
            .filter(|it| it.quantifier == rspirv::grammar::OperandQuantifier::One);
        if words.len() < least.count() {
            return invalid("an operand is missing");
        }
        let has_names = self.options.environment != Environment::SpirvIr;
        if has_names && let Some(value) = self.image(it, ty)? {
            return Ok(value);
        }
        let operand = |(index, &word)| {
            if operation.takes_literal(index) { Ok(Value::word(word)) } else { self.value(word) }
        };
        let operands = words.iter().enumerate().map(operand).collect::<Result<Vec<_>>>()?;
        let value = match operation {
            Operation::Extended(Cl::printf) if has_names => self.printf(&operands, ty)?,
            _ if self.is_host() => self.on_host(operation, &operands, ty)?,
            _ if !has_names => None,
            Operation::Core(op) if builtins::rows_for(operation).is_empty() => {
                self.enqueue(op, &operands, ty)?
            }
            _ => self.builtin(operation, &operands, ty, None)?,
        };
        value.map_or_else(|| self.call_operation(operation, operands, ty), Ok)
    }

    fn call_function(&mut self, it: Instruction<'a>) -> Result<Value> {
        let (callee, arguments) =
            (self.symbol(it.word(0)?)?.text.clone(), self.values(it.from(1))?);
        let Some(signature) = self.signatures.get(&it.word(0)?).cloned() else {
            return invalid("the callee is not a function");
        };
        if !arguments.iter().map(|it| &it.ty).eq(signature.parameters.iter().map(|it| &it.ty)) {
            return invalid("the arguments do not have the types of the parameters");
        }
        let arguments = arguments.iter().zip(&signature.parameters);
        let arguments =
            list(arguments.map(|(it, to)| format!("{}{} {}", it.ty, to.passing, it.text)));
        let (convention, result) = (self.convention(), &signature.result);
        emit!(
            self,
            result,
            "call{convention}{} {result} {callee}({arguments})",
            signature.extension
        )
    }

    fn call_pointer(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Value> {
        let ([pointer], mut arguments) = (self.first(it)?, Vec::new());
        let callee = self.cast_pointer(&pointer, &self.private_pointer()?)?;
        let mut passing =
            notes::read_passing(self.preamble.names.get(&it.word(0)?).map_or("", String::as_str));
        self.spend(self.preamble.names.get(&it.word(0)?).map_or(0, String::len))?;
        for decoration in self.preamble.all_decorations(it.id) {
            if let [builtins::ARGUMENT_ATTRIBUTE, index, kind] = **decoration {
                passing.push([index, kind]);
            }
        }
        for (index, argument) in (0..).zip(self.values(it.from(1))?) {
            self.spend(passing.len())?;
            let attributes = passing.iter().filter(|it| it[0] == index).map(|it| it[1]);
            arguments.push(format!(
                "{}{} {}",
                argument.ty,
                self.passing(attributes, &argument.ty)?,
                argument.text
            ));
        }
        let convention = self.convention();
        emit!(self, ty, "call{convention} {ty} {}({})", callee.text, list(arguments))
    }

    fn use_stack(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Value> {
        let pointer = self.private_pointer()?;
        let (element, count) = match it.op {
            Op::SaveMemoryINTEL => return self.intrinsic("stacksave", &[&pointer], &pointer, &[]),
            Op::RestoreMemoryINTEL => {
                let saved = self.value(it.word(0)?)?.expect(&pointer)?;
                return self.intrinsic("stackrestore", &[&pointer], ty, &[saved]);
            }
            Op::VariableLengthArrayINTEL => (self.typed_pointee(ty)?, self.value(it.word(0)?)?),
            _ => (self.ty(it.word(0)?)?, self.value(it.word(1)?)?),
        };
        let align = self.alignment_of(it.id)?.unwrap_or(element.align);
        emit!(self, &pointer, "alloca {element}, {count}, align {align}")
    }

    /// Elements of a constant size are copied as vectors of that size.
    fn copy_untyped(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Value> {
        let [scope, to, from, size, count, stride, event] = self.first(it)?;
        let element = match size.as_bits() {
            Some(size @ (1 | 2 | 4 | 8)) => Type::int(8 * size as u32),
            Some(size @ (16 | 32 | 64 | 128)) => Type::int(64).vector(size as u32 / 8),
            _ => return unsupported("a copy of elements whose size is no type's"),
        };
        let (operation, operands) =
            (Operation::Core(Op::GroupAsyncCopy), [scope, to, from, count, stride, event]);
        let value = self.builtin(operation, &operands, ty, Some(&element))?;
        value.map_or_else(|| unsupported("such a copy"), Ok)
    }

    fn printf(&mut self, operands: &[Value], ty: &Type) -> Result<Option<Value>> {
        if self.defined.contains("printf") || operands[0].ty.space().is_none() {
            return Ok(None);
        }
        let (convention, format) = (self.convention(), &operands[0].ty);
        self.declare("printf", || format!("declare{convention} {ty} @printf({format}, ...)\n"));
        emit!(self, ty, "call{convention} {ty} ({format}, ...) @printf({})", list(operands))
            .map(Some)
    }

    /// A call of `__spirv_NAME`, whose arguments are the operands.
    pub(super) fn call_operation(
        &mut self,
        operation: Operation,
        operands: Vec<Value>,
        ty: &Type,
    ) -> Result<Value> {
        use Op::*;
        let mut name = format!("__spirv_{}", operation.name());
        let is_signed = builtins::rows_for(operation)
            .first()
            .is_none_or(|it| it.class != builtins::Class::Unsigned);
        let shows_result = match operation {
            Operation::Extended(op) => {
                matches!(op, Cl::vloadn | Cl::vload_half | Cl::vload_halfn | Cl::vloada_halfn)
            }
            Operation::Core(op) => matches!(
                op,
                ImageRead
                    | ImageFetch
                    | ImageSampleExplicitLod
                    | ImageQuerySize
                    | ImageQuerySizeLod
                    | SDot
                    | UDot
                    | SUDot
                    | ReadClockKHR
                    | SubgroupBlockReadINTEL
                    | SubgroupImageBlockReadINTEL
            ),
        };
        match (operation, ty.space()) {
            (Operation::Core(GenericCastToPtrExplicit), Some(1)) => name += "_ToGlobal",
            (Operation::Core(GenericCastToPtrExplicit), Some(3)) => name += "_ToLocal",
            (Operation::Core(GenericCastToPtrExplicit), _) => name += "_ToPrivate",
            (Operation::Core(CreatePipeFromPipeStorage), _) => {
                name += if ty.handle().and_then(|it| it.access()) == Some(1) {
                    "_write"
                } else {
                    "_read"
                };
            }
            _ if shows_result => name += &format!("_R{}", self.c_type(ty, true).source_name()),
            _ => {}
        }
        let typed = |value: Value| {
            let ty = match value.ty.handle().map(|it| it.spirv_name()) {
                Some((name, space)) => CType::Named(name).pointer(space, false, false),
                None => self.c_type(&value.ty, is_signed),
            };
            (value, ty)
        };
        let arguments: Vec<_> = operands.into_iter().map(typed).collect();
        self.call_mangled(&name, ty, &arguments)
    }

    /// Calls one of OpenCL C's builtins, unless the module defines a function of that name, which
    /// may well be made of this very instruction.
    pub(super) fn call_opencl(
        &mut self,
        name: &str,
        ty: &Type,
        arguments: &[Argument],
    ) -> Result<Option<Value>> {
        let (values, types): (Vec<_>, Vec<_>) = arguments.iter().cloned().unzip();
        let symbol = if name.starts_with("__") { name.to_owned() } else { mangle(name, &types) };
        (!self.defined.contains(&symbol))
            .then(|| self.call_symbol(&symbol, ty, &values))
            .transpose()
    }

    pub(super) fn call_mangled(
        &mut self,
        name: &str,
        ty: &Type,
        arguments: &[Argument],
    ) -> Result<Value> {
        let (values, types): (Vec<_>, Vec<_>) = arguments.iter().cloned().unzip();
        self.call_symbol(&mangle(name, &types), ty, &values)
    }

    pub(super) fn call_symbol(
        &mut self,
        symbol: &str,
        ty: &Type,
        arguments: &[Value],
    ) -> Result<Value> {
        let (convention, text) = (self.convention(), quoted(symbol));
        let parameters = || list(arguments.iter().map(|it| &it.ty));
        self.declare(symbol, || {
            format!("declare{convention} {ty} @{text}({}) convergent nounwind\n", parameters())
        });
        emit!(self, ty, "call{convention} {ty} @{text}({})", list(arguments))
    }

    pub(super) fn declare(&mut self, symbol: &str, text: impl FnOnce() -> String) {
        if !self.declared.contains(symbol) {
            self.declared.insert(symbol.to_owned());
            self.marks.add(&mut self.sections.declarations, self.instructions[self.at]);
            self.sections.declarations += &text();
        }
    }

    /// A pointer to a pointer is one to `void*`, and an untyped one is to `char`.
    pub(super) fn c_type(&self, ty: &Type, signed: bool) -> CType {
        match &ty.kind {
            Kind::Void | Kind::Function(_) => CType::Void,
            Kind::Int(1) => CType::Bool,
            &Kind::Int(bits) => CType::Int { bits, signed },
            &Kind::Float(bits) => CType::Float(bits),
            Kind::Vector(lane, count) => CType::Vector(self.c_type(lane, signed).into(), *count),
            Kind::Handle(handle) => CType::Named(handle.mangled_name()),
            Kind::Pointer { space, .. } => {
                let pointee = self.pointee(ty).ok().flatten().unwrap_or(Type::int(8));
                let inner = match pointee.space() {
                    Some(space) => CType::Void.pointer(space, false, false),
                    None => self.c_type(&pointee, signed),
                };
                inner.pointer(*space, false, false)
            }
            Kind::Array(..) => CType::Named("array".into()),
            Kind::Struct { .. } | Kind::Opaque => {
                let name = ty.text.strip_prefix('%').unwrap_or("pair").trim_matches('"');
                let name = name.strip_prefix("struct.").unwrap_or(name);
                CType::Named(name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"))
            }
        }
    }
}
