//! Calls of `__spirv_NAME`, which stand for any instruction, and what an instruction's operands
//! need of a consumer.

use rspirv::dr::Operand;
use rspirv::grammar::{OperandKind, OperandQuantifier};
use rspirv::spirv::{Capability, Decoration, GroupOperation, Op, Word};
use warpway_llvm::{Place, Value};

use super::builtins::Call;
use super::constants::bits_of;
use super::module::{ids, literals};
use super::types::Kind;
use super::{Held, Result, Writer, refuse};
use crate::builtins::{self, Guard, Parameter, Returns, Row, Slot};
use crate::grammar::{self, Operation};

/// Whether an instruction computes or does something within a block.
fn is_statement(op: Op) -> bool {
    let name = format!("{op:?}");
    let is_flow = (Op::Phi as u32..=Op::Unreachable as u32).contains(&(op as u32));
    op as u32 >= Op::Load as u32
        && !is_flow
        && !["Type", "Constant", "Decorat", "Mode", "Line", "Module"]
            .iter()
            .any(|it| name.contains(it))
}

pub(super) fn is_dot(op: Op) -> bool {
    (Op::SDot as u32..=Op::SUDotAccSat as u32).contains(&(op as u32))
}

fn number(argument: Value<'_>) -> Result<u32> {
    let number = argument.as_u64().and_then(|it| it.try_into().ok());
    number.map_or_else(|| refuse(format!("`{argument}` stands where SPIR-V needs a literal")), Ok)
}

impl<'m> Writer<'m> {
    /// Writes an operation on `data`. One without a result gives a value that nothing can use.
    pub(super) fn perform(
        &mut self,
        operation: Operation,
        ty: Word,
        data: Word,
        operands: Vec<Operand>,
    ) -> Result<Held> {
        let op = match operation {
            Operation::Extended(op) => return Ok(self.extended(op, ty, operands)),
            Operation::Core(op) => op,
        };
        let (name, has) =
            (format!("{op:?}"), |number: u32| operands.contains(&Operand::LiteralBit32(number)));
        if name.starts_with("Atomic") && !name.contains("Flag") {
            self.admit_atomic(op, data)?;
        } else if name.starts_with("GroupNonUniform") && has(GroupOperation::ClusteredReduce as u32)
        {
            self.require(Capability::GroupNonUniformClustered);
        } else if name.starts_with("GroupNonUniform")
            && operation.takes_literal(1)
            && op != Op::GroupNonUniformBallotBitCount
        {
            self.require(Capability::GroupNonUniformArithmetic);
        } else if is_dot(op) {
            self.require(match self.lanes(data) {
                _ if has(0) => Capability::DotProductInput4x8BitPacked,
                (lane, 4) if *self.kind(lane) == Kind::Int(8) => Capability::DotProductInput4x8Bit,
                _ => Capability::DotProductInputAll,
            });
        } else if op == Op::GroupNonUniformBroadcast && !self.is_constant(&operands[2]) {
            self.require_version(5, "a broadcast from a variable lane");
        }
        if op == Op::Dot && self.lanes(data).1 == 1 {
            return Ok(self.compute(Op::FMul, ty, operands));
        } else if grammar::of(op as u32)
            .and_then(|it| it.operands.first())
            .is_some_and(|it| it.kind == OperandKind::IdResultType)
        {
            return Ok(self.compute(op, ty, operands));
        }
        self.statement(op, operands);
        Ok(if *self.kind(ty) == Kind::Void { Held { id: 0, ty } } else { self.null(ty) })
    }

    fn is_constant(&self, operand: &Operand) -> bool {
        self.out
            .module
            .types_global_values
            .iter()
            .rev()
            .any(|it| it.result_id == operand.id_ref_any())
    }

    /// Nothing, if `rest` is no name of SPIR-V's.
    pub(super) fn spirv_function(
        &mut self,
        call: &Call<'_, 'm>,
        rest: &str,
    ) -> Result<Option<Held>> {
        if let Some((which, _, holds)) = builtins::variable_named(call.name) {
            return self.read_variable(call, which, holds);
        }
        let stem = match rest.strip_prefix("ocl_") {
            Some(_) => rest.split("_R").next().unwrap_or(rest).trim_end_matches('_'),
            None => rest.split('_').next().unwrap_or(rest),
        };
        let Some(operation) = Operation::named(stem) else { return Ok(None) };
        let mut own = self.preferred(call.value)?;
        // A struct is returned through memory.
        let is_indirect = call.value.callee().has_attribute(Place::Parameter(0), "sret");
        let (result, arguments) = call.arguments.split_at(is_indirect.into());
        if is_indirect {
            own = self.preferred(call.value.callee().parameters()[0]).map(|it| self.pointee(it))?;
        }
        // C++ wraps a number such as a half in a class, and passes that through memory too.
        if let (Kind::Struct(fields), true) = (self.kind(own), is_indirect)
            && let [only] = fields[..]
        {
            own = only;
        }
        // The name of a cast says all that its last argument does.
        let arguments = &arguments
            [..arguments.len().min(if stem == "GenericCastToPtr" { 1 } else { usize::MAX })];
        let call = Call { arguments: arguments.to_vec(), types: call.types.clone(), ..*call };
        let value = match operation {
            Operation::Core(op @ (Op::SpecConstant | Op::SpecConstantComposite)) => {
                self.special_constant(op, arguments, own)?
            }
            Operation::Core(op) if !is_statement(op) => return Ok(None),
            _ => self.spelt_out(&call, operation, own)?,
        };
        for &result in result {
            let pointer = self.pointer_to(result, value.ty)?;
            self.statement(Op::Store, ids(&[pointer.id, value.id]));
        }
        Ok(Some(value))
    }

    fn special_constant(&mut self, op: Op, arguments: &[Value<'m>], ty: Word) -> Result<Held> {
        let id = match (op, arguments) {
            (Op::SpecConstant, &[id, default]) => {
                let Some(bits) = bits_of(default) else {
                    return refuse("the default is no constant".into());
                };
                let (op, operands) = match self.kind(ty) {
                    Kind::Int(1) => (
                        if bits == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue },
                        Vec::new(),
                    ),
                    Kind::Int(64) | Kind::Float(64) => (op, vec![Operand::LiteralBit64(bits)]),
                    _ => (op, literals(&[bits as u32]).collect()),
                };
                let constant = self.declare(op, Some(ty), operands);
                self.decorate(constant, Decoration::SpecId, literals(&[number(id)?]));
                constant
            }
            _ => {
                let members: Vec<_> =
                    self.all_held(arguments.iter().copied())?.iter().map(|it| it.id).collect();
                if op == Op::SpecConstant || !ids(&members).iter().all(|it| self.is_constant(it)) {
                    return refuse("a specialisation constant must be made of constants".into());
                }
                self.declare(op, Some(ty), ids(&members))
            }
        };
        self.note_halves(ty);
        self.variables.special.insert(id);
        Ok(Held { id, ty })
    }

    /// The arguments are the operands. A row of the table, if there is one, knows their types.
    fn spelt_out(&mut self, call: &Call<'_, 'm>, operation: Operation, own: Word) -> Result<Held> {
        let least = operation
            .operands()
            .iter()
            .filter(|it| it.quantifier == OperandQuantifier::One)
            .count();
        let (op, count) = (
            if let Operation::Core(op) = operation { op } else { Op::ExtInst },
            call.arguments.len(),
        );
        if count < least {
            return refuse(format!("`{}` needs {least} arguments", call.name));
        }
        let similar = if op == Op::AtomicCompareExchangeWeak {
            Operation::Core(Op::AtomicCompareExchange)
        } else {
            operation
        };
        let row = builtins::rows_for(similar).iter().find(|it| it.operands.len() == count);
        let data = match row.and_then(|it| it.data()) {
            Some((index, _)) => self.preferred(call.arguments[index])?,
            None if op == Op::Store => self.preferred(call.arguments[1])?,
            None if is_dot(op) => self.preferred(call.arguments[0])?,
            None => own,
        };
        let mut operands = Vec::new();
        for (index, &argument) in call.arguments.iter().enumerate() {
            if op == Op::GenericCastToPtrExplicit && index == 1 {
                operands.push(Operand::LiteralBit32(self.space(call.value)?.class() as u32));
                continue;
            }
            let is_access = matches!(op, Op::Load | Op::Store);
            if operation.takes_literal(index) || is_access && index >= least {
                operands.push(Operand::LiteralBit32(number(argument)?));
                continue;
            }
            let parameter = match row.map(|it| it.operands[index]) {
                Some(Slot::Argument(_, Parameter::Expected | Parameter::Handle(_))) => {
                    Parameter::Data
                }
                Some(Slot::Argument(_, parameter)) => parameter,
                _ if is_access && index == 0 => {
                    Parameter::Pointer(builtins::Access::Plain, builtins::Target::Data)
                }
                _ if matches!(op, Op::Any | Op::All | Op::Select) && index == 0 => Parameter::Flag,
                _ if op == Op::GenericCastToPtr => {
                    Parameter::Pointer(builtins::Access::Plain, builtins::Target::Void)
                }
                _ => Parameter::Data,
            };
            let operand = match call.value.callee().byval_type(call.place(index)) {
                Some(_) if parameter == Parameter::Data && row.is_some() => {
                    self.pointer_to(argument, own).map(|it| self.apply(Op::Load, own, &[it]))?
                }
                _ => self.operand(call, index, parameter, operation, data)?,
            };
            if builtins::conversion(op).is_some() {
                return Ok(self.convert_number(op, operand, own, call.name));
            }
            operands.push(Operand::IdRef(operand.id));
        }
        self.spelt_result(call, operation, row.copied(), [own, data], operands)
    }

    fn spelt_result(
        &mut self,
        call: &Call<'_, 'm>,
        operation: Operation,
        row: Option<&Row>,
        [own, data]: [Word; 2],
        operands: Vec<Operand>,
    ) -> Result<Held> {
        let op = if let Operation::Core(op) = operation { op } else { Op::ExtInst };
        let is_comparison = (Op::Any as u32..=Op::FUnordGreaterThanEqual as u32)
            .contains(&(op as u32))
            && op != Op::Select;
        let result = match row.map(|it| it.result) {
            _ if is_comparison => Returns::Flag,
            Some(result @ (Returns::Flag | Returns::Bool | Returns::Handle(_))) => result,
            _ => Returns::Same,
        };
        let ty = match op {
            Op::GenericCastToPtr => self.pointer_type(self.space(call.value)?, self.llvm.int(8))?,
            Op::SampledImage | Op::Image => self.image_result(op, call, own)?,
            _ => own,
        };
        self.note_image_operands(op, operation, &operands);
        // SPIR-V has deprecated both.
        let operation = match op {
            Op::AtomicCompareExchangeWeak => Operation::Core(Op::AtomicCompareExchange),
            Op::LessOrGreater => Operation::Core(Op::FOrdNotEqual),
            _ => operation,
        };
        let (name, class, guard) = (String::new(), builtins::Class::Any, Guard::None);
        let row =
            Row { name, operation, class, operands: Vec::new(), result, guard, is_legacy: false };
        self.finish_row(&row, ty, data, operands)
    }
}
