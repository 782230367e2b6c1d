//! Which functions are written, and what a kernel's metadata becomes.

use rspirv::dr::{self, Operand};
use rspirv::spirv::{ExecutionMode, ExecutionModel, FunctionControl, Op, SourceLanguage, Word};
use warpway_llvm::Metadata;
use warpway_llvm::{TypeKind, Value};

use super::function::{Instance, is_kernel};
use super::module::{ids, instruction, literals, statement, text};
use super::types::has_type;
use super::values::uncast;
use super::{Result, Writer, refuse};
use crate::notes;

const ATTACHED: [(&str, ExecutionMode, usize); 3] = [
    ("reqd_work_group_size", ExecutionMode::LocalSize, 3),
    ("work_group_size_hint", ExecutionMode::LocalSizeHint, 3),
    ("intel_reqd_sub_group_size", ExecutionMode::SubgroupSize, 1),
];

fn numbers(node: Metadata<'_>) -> Vec<u32> {
    node.operands().into_iter().filter_map(|it| it?.as_u64()).map(|it| it as u32).collect()
}

fn type_hint(node: Metadata<'_>) -> Option<u32> {
    let ty = node.operand(0)?.as_value()?.ty();
    let scalar = match ty.scalar().kind() {
        TypeKind::Int(bits @ (8 | 16 | 32 | 64)) => bits.ilog2() - 3,
        TypeKind::Float(bits @ (16 | 32 | 64)) => bits.ilog2(),
        _ => return None,
    };
    Some((ty.len() as u32) << 16 | scalar)
}

impl<'m> Writer<'m> {
    pub(super) fn all_functions(&mut self) -> Result<()> {
        for function in self.llvm.functions() {
            let signature = function.content_type();
            // A call of a declaration asks for it, unless that is a builtin.
            let is_kept = !function.is_declaration()
                || function.users().is_empty()
                    && !self.is_builtin(&function.name())
                    && !signature.is_variadic()
                    && signature.parameters().into_iter().chain([signature.result()]).all(has_type);
            if is_kept {
                let instance = self.instance(function, Vec::new(), is_kernel(function));
                if instance.is_kernel {
                    self.at(function, |writer| writer.entry_point(&instance))?;
                }
            }
        }
        self.drain()
    }

    fn mode(&mut self, kernel: &Instance<'m>, mode: ExecutionMode, numbers: &[u32]) {
        let first = [Operand::IdRef(kernel.id), mode.into()];
        let is_same = |it: &dr::Instruction| {
            it.operands[..2] == first
                && (it.operands.len() != 3
                    || it.operands[2..].iter().cloned().eq(literals(numbers)))
        };
        if !self
            .out
            .module
            .execution_modes
            .iter()
            .rev()
            .take_while(|it| it.operands[0] == first[0])
            .any(is_same)
        {
            self.require_any(&first[1].required_capabilities());
            self.out.module.execution_modes.push(statement(
                Op::ExecutionMode,
                first.into_iter().chain(literals(numbers)).collect(),
            ));
        }
    }

    pub(super) fn entry_point(&mut self, kernel: &Instance<'m>) -> Result<()> {
        let (function, name) = (kernel.function, kernel.function.name());
        let name = if name.is_empty() { format!("unnamed.{}", kernel.id) } else { name };
        let operands = vec![ExecutionModel::Kernel.into(), Operand::IdRef(kernel.id), text(&name)];
        self.out.module.entry_points.push(statement(Op::EntryPoint, operands));
        // What may be fused is `mad` already.
        self.mode(kernel, ExecutionMode::ContractionOff, &[]);
        if let super::Goal::Target(_, kernels) = self.goal {
            const FOUR_FLOATS: u32 = 4 << 16 | 5;
            if kernels.has_vector_hint(function) {
                self.mode(kernel, ExecutionMode::VecTypeHint, &[FOUR_FLOATS]);
            }
            if let Some(shape) = kernels.group_shape(function) {
                self.mode(kernel, ExecutionMode::LocalSize, &shape);
            }
            return Ok(());
        }
        for (key, mode, count) in ATTACHED {
            if let Some(mut sizes) = function.attachment(key).map(numbers) {
                sizes.resize(count, 1);
                self.mode(kernel, mode, &sizes);
            }
        }
        if let Some(hint) = function.attachment("vec_type_hint").and_then(type_hint) {
            self.mode(kernel, ExecutionMode::VecTypeHint, &[hint]);
        }
        for node in self.llvm.named_metadata("spirv.ExecutionMode") {
            if node.operand(0).and_then(|it| it.as_value()) == Some(function) {
                self.listed_mode(kernel, &numbers(node))?;
            }
        }
        for key in notes::LISTS {
            let items = function.attachment(key).map(|it| it.operands()).unwrap_or_default();
            let items: Vec<_> = items.into_iter().filter_map(|it| it?.as_text()).collect();
            if items.iter().any(|it| !it.is_empty()) {
                self.string(&notes::list(key, &name, &items));
            }
        }
        Ok(())
    }

    /// One of `spirv.ExecutionMode`: its number, and then its operands.
    fn listed_mode(&mut self, kernel: &Instance<'m>, numbers: &[u32]) -> Result<()> {
        use ExecutionMode::*;
        match (
            numbers.first().copied().and_then(ExecutionMode::from_u32),
            numbers.get(1..).unwrap_or_default(),
        ) {
            (Some(mode @ (ContractionOff | Initializer | Finalizer)), rest @ [])
            | (Some(mode @ (LocalSize | LocalSizeHint)), rest @ [_, _, _])
            | (Some(mode @ (VecTypeHint | SubgroupSize | SubgroupsPerWorkgroup)), rest @ [_])
            | (
                Some(mode @ (DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve)),
                rest @ [_],
            )
            | (Some(mode @ (RoundingModeRTE | RoundingModeRTZ)), rest @ [_]) => {
                if matches!(mode, Initializer | Finalizer) {
                    self.require_version(1, &format!("{mode:?}"));
                }
                self.mode(kernel, mode, rest);
            }
            // It only allows what a consumer then does not do.
            (Some(FPFastMathDefault), _) => {}
            _ => return refuse(format!("the execution mode {numbers:?} is not supported")),
        }
        Ok(())
    }

    /// One of [`notes::STRUCTORS`], as entry points. Each function that is no kernel gets one that
    /// calls it. A variable could not be both valid and readable by the Khronos translator.
    pub(super) fn structors(&mut self, list: Value<'m>, which: usize) -> Result<()> {
        let Some(initial) = list.initializer() else { return Ok(()) };
        let entry = |index| {
            let entry = initial.member(index)?;
            Some((entry.member(0)?.as_u64()?, uncast(entry.member(1)?)))
        };
        let mut entries: Vec<_> =
            (0..initial.ty().len() as u32).filter_map(entry).filter(|it| !it.1.is_zero()).collect();
        entries.sort_by_key(|it| if which == 0 { it.0 } else { !it.0 });
        for (priority, function) in entries {
            if !function.is_function() || function.content_type() != self.llvm.void().function(&[])
            {
                return refuse(format!(
                    "`{}` is not a function without parameters and result",
                    function.name()
                ));
            }
            let mut kernel = self.instance(function, Vec::new(), is_kernel(function));
            if !kernel.is_kernel {
                kernel.id = self.caller_of(kernel.id);
                let name = text(&notes::structor(which, priority, kernel.id));
                let operands = vec![ExecutionModel::Kernel.into(), Operand::IdRef(kernel.id), name];
                self.out.module.entry_points.push(statement(Op::EntryPoint, operands));
                self.mode(&kernel, ExecutionMode::ContractionOff, &[]);
            }
            let mode = [ExecutionMode::Initializer, ExecutionMode::Finalizer][which];
            self.listed_mode(&kernel, &[mode as u32])?;
        }
        Ok(())
    }

    /// A new function that only calls `callee`, which takes and gives nothing.
    fn caller_of(&mut self, callee: Word) -> Word {
        let (void, [id, label, call]) = (self.void(), [self.id(), self.id(), self.id()]);
        let operands = vec![FunctionControl::NONE.into(), Operand::IdRef(self.signature(&[void]))];
        let call = instruction(Op::FunctionCall, Some(void), Some(call), ids(&[callee]));
        self.out.module.functions.push(dr::Function {
            def: Some(instruction(Op::Function, Some(void), Some(id), operands)),
            end: Some(statement(Op::FunctionEnd, Vec::new())),
            parameters: Vec::new(),
            blocks: vec![dr::Block {
                label: Some(instruction(Op::Label, None, Some(label), Vec::new())),
                instructions: vec![call, statement(Op::Return, Vec::new())],
            }],
        });
        id
    }

    /// Says which OpenCL C the module was written in.
    pub(super) fn source(&mut self) {
        let version = self.llvm.named_metadata("opencl.ocl.version").first().map(|&it| numbers(it));
        let (language, version) = match version.as_deref() {
            Some(&[major @ ..10, minor @ ..10]) => {
                (SourceLanguage::OpenCL_C, major * 100_000 + minor * 1000)
            }
            _ => (SourceLanguage::Unknown, 0),
        };
        let source = statement(Op::Source, vec![language.into(), Operand::LiteralBit32(version)]);
        self.out.module.debug_string_source.push(source);
    }
}
