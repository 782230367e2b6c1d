//! The calls that clang makes for kernels that enqueue kernels.
//!
//! A range and the sizes of local memory are passed by address, as the Khronos translator passes
//! them and as the drivers built on it expect.

use rspirv::spirv::Op;
use warpway_llvm::{Opcode, Place, Value, ValueKind};

use super::builtins::Call;
use super::function::is_kernel;
use super::module::ids;
use super::spaces::Space;
use super::values::uncast;
use super::{Held, Result, Writer, refuse};
use crate::builtins::BLOCK_QUERIES;
use crate::handle::Handle;

impl<'m> Writer<'m> {
    /// Nothing, if the function is none of these.
    pub(super) fn enqueue(&mut self, call: &Call<'_, 'm>) -> Result<Option<Held>> {
        let (arguments, query) =
            (&call.arguments[..], BLOCK_QUERIES.iter().find(|it| it.0 == call.name));
        let (op, operands) = match (call.name.strip_prefix("__enqueue_kernel_"), query, arguments) {
            (_, Some(&(_, op, has_range)), [range @ .., invoke, block])
                if range.len() == has_range.into() =>
            {
                (op, [self.all_held(range.iter().copied())?, self.block(*invoke, *block)?].concat())
            }
            (Some("basic"), _, [_, _, _, _, _])
            | (Some("varargs"), _, [_, _, _, _, _, _, _])
            | (Some("basic_events"), _, [_, _, _, _, _, _, _, _])
            | (Some("events_varargs"), _, [_, _, _, _, _, _, _, _, _, _]) => {
                (Op::EnqueueKernel, self.enqueued(call)?)
            }
            _ => return self.range(call),
        };
        self.ty(call.value.ty()).map(|ty| Some(self.apply(op, ty, &operands)))
    }

    fn enqueued(&mut self, call: &Call<'_, 'm>) -> Result<Vec<Held>> {
        let (queue, event) = (self.handle(Handle::Queue), self.handle(Handle::DeviceEvent));
        let (first, mut rest) = call.arguments.split_at(3);
        let mut operands =
            vec![self.value_as(first[0], queue)?, self.held(first[1])?, self.held(first[2])?];
        if call.name.contains("events") {
            operands.extend([
                self.held(rest[0])?,
                self.pointer_to(rest[1], event)?,
                self.pointer_to(rest[2], event)?,
            ]);
            rest = &rest[3..];
        } else {
            let events = self.pointer(Space::Generic, event);
            operands.extend([self.word(0), self.null(events), self.null(events)]);
        }
        operands.extend(self.block(rest[0], rest[1])?);
        if let [_, _, count, sizes] = *rest {
            let Some(count @ ..256) = count.as_u64() else {
                return refuse("the number of local sizes is no constant".into());
            };
            let word = self.int(self.size_bits);
            let array = self.array(word, count.max(1));
            let sizes = self.pointer_to(sizes, array)?;
            let ty = self.pointer(self.space(rest[3])?, word);
            for index in 0..count {
                let path = [sizes, self.word(0), self.word(index as u32)];
                operands.push(self.apply(Op::PtrAccessChain, ty, &path));
            }
        }
        Ok(operands)
    }

    /// The kernel, and its parameter with that one's size and alignment.
    fn block(&mut self, invoke: Value<'m>, literal: Value<'m>) -> Result<Vec<Held>> {
        let (invoke, object) = (uncast(invoke), uncast(literal));
        let content = match object.kind() {
            _ if !invoke.is_function() => {
                return refuse("the block's function is not known".into());
            }
            ValueKind::Variable => object.content_type(),
            _ if object.is(Opcode::Alloca) => object.allocated_type(),
            _ => return refuse("the block's size is not known".into()),
        };
        let (kernel, byte) = (self.instance(invoke, Vec::new(), is_kernel(invoke)), self.int(8));
        let (size, align) =
            (self.layout.size(content), object.align().max(self.layout.align(content)));
        let literal = self.pointer_to(literal, byte)?;
        Ok(vec![Held { id: kernel.id, ty: byte }, literal, self.number(32, size), self.word(align)])
    }

    fn range(&mut self, call: &Call<'_, 'm>) -> Result<Option<Held>> {
        let dimensions =
            ["ndrange_1D", "ndrange_2D", "ndrange_3D"].iter().position(|&it| it == call.name);
        let is_indirect = call.value.callee().has_attribute(Place::Parameter(0), "sret");
        let (Some(more), true, 2..=4) = (dimensions, is_indirect, call.arguments.len()) else {
            return Ok(None);
        };
        let word = self.int(self.size_bits);
        let ty = if more == 0 { word } else { self.array(word, more as u64 + 1) };
        let mut given = Vec::new();
        for &argument in &call.arguments[1..] {
            given.push(match more {
                0 => self.held(argument)?,
                _ => self.pointer_to(argument, ty).map(|it| self.apply(Op::Load, ty, &[it]))?,
            });
        }
        // OpenCL C has the offset first, and SPIR-V last.
        given.rotate_left(usize::from(call.arguments.len() == 4));
        given.resize(3, self.null(ty));
        let range =
            self.preferred(call.value.callee().parameters()[0]).map(|it| self.pointee(it))?;
        let (value, pointer) = (
            self.apply(Op::BuildNDRange, range, &given),
            self.pointer_to(call.arguments[0], range)?,
        );
        self.statement(Op::Store, ids(&[pointer.id, value.id]));
        Ok(Some(value))
    }
}
