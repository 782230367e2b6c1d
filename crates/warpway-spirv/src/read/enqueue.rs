//! Kernels that enqueue kernels, as the calls that clang makes for that.

use rspirv::spirv::Op;

use super::Reader;
use super::error::Result;
use super::types::{Kind, Type};
use super::values::{Known, Value};
use crate::builtins::BLOCK_QUERIES;

impl Reader<'_> {
    /// Nothing, if the instruction is another. It has all the operands that it must have.
    pub(super) fn enqueue(
        &mut self,
        op: Op,
        operands: &[Value],
        ty: &Type,
    ) -> Result<Option<Value>> {
        let (name, arguments) = match (op, operands) {
            (Op::BuildNDRange, [global, local, offset]) => {
                return self.range([offset, global, local], ty);
            }
            (
                Op::EnqueueKernel,
                [queue, flags, range, count, waits, event, invoke, block, _, _, sizes @ ..],
            ) => {
                let mut arguments =
                    vec![queue.clone(), flags.clone(), self.address_of(range)?, count.clone()];
                for pointer in [waits, event, invoke, block] {
                    arguments.push(self.generic(pointer)?);
                }
                if sizes.is_empty() {
                    ("__enqueue_kernel_basic_events", arguments)
                } else {
                    arguments.extend([Value::word(sizes.len() as u32), self.local_sizes(sizes)?]);
                    ("__enqueue_kernel_events_varargs", arguments)
                }
            }
            _ => {
                let Some(&(name, _, has_range)) = BLOCK_QUERIES.iter().find(|it| it.1 == op) else {
                    return Ok(None);
                };
                let (range, rest) = operands.split_at(has_range.into());
                let mut arguments =
                    range.iter().map(|it| self.address_of(it)).collect::<Result<Vec<_>>>()?;
                arguments.extend([self.generic(&rest[0])?, self.generic(&rest[1])?]);
                (name, arguments)
            }
        };
        let arguments: Vec<_> = arguments.into_iter().map(|it| self.typed(it, true)).collect();
        self.call_opencl(name, ty, &arguments)
    }

    /// SPIR-V asks for a value here, and the Khronos translator gives its address.
    fn address_of(&mut self, operand: &Value) -> Result<Value> {
        if operand.ty.space().is_some() { Ok(operand.clone()) } else { self.spill(operand) }
    }

    fn local_sizes(&mut self, sizes: &[Value]) -> Result<Value> {
        let word = self.size_type();
        let size = |size: &Value| match size.ty.space() {
            Some(_) => self.load(&word, size),
            None => self.resize(size, &word, false),
        };
        let sizes: Vec<_> = sizes.iter().map(size).collect::<Result<_>>()?;
        let array = self.compose(&word.array(sizes.len() as u64)?, sizes)?;
        self.spill(&array)
    }

    fn range(&mut self, parts: [&Value; 3], ty: &Type) -> Result<Option<Value>> {
        let dimensions = match parts[0].ty.kind {
            Kind::Array(_, count @ 2..=3) => count,
            Kind::Int(_) => 1,
            _ => return Ok(None),
        };
        let (result, size) = (self.slot(ty, None)?, self.c_type(&self.size_type(), false));
        let size = if dimensions == 1 { size } else { size.pointer(0, true, false) };
        let symbol =
            warpway_typed::mangle::mangle(&format!("ndrange_{dimensions}D"), &vec![size; 3]);
        let mut arguments =
            vec![Value::new(&result.ty, &format!("sret({ty}) {}", result.text), Known::Nothing)];
        for part in parts {
            arguments.push(if dimensions == 1 { part.clone() } else { self.spill(part)? });
        }
        let rest = super::text::list(arguments[1..].iter().map(|it| &it.ty));
        self.declare(&symbol, || {
            format!("declare spir_func void @{symbol}(ptr sret({ty}), {rest})\n")
        });
        self.call_symbol(&symbol, &Type::void(), &arguments)?;
        self.load(ty, &result).map(Some)
    }
}
