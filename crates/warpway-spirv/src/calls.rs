//! Calls: of functions, of builtins, and of the intrinsics that OpenCL has.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Op, Scope};
use warpway_llvm::{Ordering, Value};

use crate::function::{Body, Shape};
use crate::module::ids;
use crate::spaces::Space;
use crate::{Result, builtin, unsupported};

pub(crate) const SQRT: u32 = 61;
const MULTIPLY_HIGH: u32 = 203;

/// Each intrinsic with its number in `OpenCL.std`, and how many of its arguments that takes.
const EXTENDED: [(&str, u32, usize); 19] = [
    ("ceil", 12, 1),
    ("copysign", 13, 2),
    ("fabs", 23, 1),
    ("floor", 25, 1),
    ("fma", 26, 3),
    ("maxnum", 27, 2),
    ("minnum", 28, 2),
    ("rint", 53, 1),
    ("nearbyint", 53, 1),
    ("roundeven", 53, 1),
    ("round", 55, 1),
    ("sqrt", SQRT, 1),
    ("trunc", 66, 1),
    ("ctlz", 151, 1),
    ("cttz", 152, 1),
    ("smax", 156, 2),
    ("umax", 157, 2),
    ("smin", 158, 2),
    ("umin", 159, 2),
];

const POSITIONS: [(&str, BuiltIn); 5] = [
    ("global_id", BuiltIn::GlobalInvocationId),
    ("local_id", BuiltIn::LocalInvocationId),
    ("group_id", BuiltIn::WorkgroupId),
    ("group_size", BuiltIn::WorkgroupSize),
    ("group_count", BuiltIn::NumWorkgroups),
];

impl<'m> Body<'_, 'm> {
    pub(crate) fn call(&mut self, call: Value<'m>) -> Result<()> {
        let Some(callee) = call.called_function() else { return unsupported(call) };
        if !callee.is_declaration() {
            return self.call_function(call, callee);
        }
        let name = callee.name();
        let stem = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next());
        if let Some(&(_, number, count)) = EXTENDED.iter().find(|it| Some(it.0) == stem) {
            return self.extended(call, number, count);
        }
        match name.as_str() {
            _ if stem == Some("ctpop") => {
                let operand = self.value(call.operand(0))?;
                return self.define(call, None, Op::BitCount, ids(&[operand]));
            }
            builtin::MULTIPLY_HIGH => return self.extended(call, MULTIPLY_HIGH, 2),
            builtin::TO_GLOBAL | builtin::TO_SHARED => return self.narrow(call),
            builtin::OPAQUE => {}
            builtin::STACK => {
                let ty = self.module.stack();
                self.slot(call, ty, 16);
            }
            builtin::BARRIER => {
                let [scope, order] = self.scope_and_order(Scope::Workgroup, Ordering::AcqRel);
                self.statement(Op::ControlBarrier, vec![scope.clone(), scope, order]);
            }
            _ => return self.position(call, &name),
        }
        Ok(())
    }

    fn call_function(&mut self, call: Value<'m>, callee: Value<'m>) -> Result<()> {
        let arguments = call.arguments();
        let spaces = arguments.iter().map(|&argument| self.space(argument)).collect();
        let instance = self.module.instance(callee, spaces);
        let mut operands = vec![instance.id];
        for ((argument, parameter), space) in
            arguments.into_iter().zip(callee.parameters()).zip(instance.spaces)
        {
            let pointee = self.module.pointees.get(parameter);
            let shape =
                argument.ty().is_pointer().then(|| self.shape(space, pointee)).transpose()?;
            operands.push(self.value_as(argument, shape)?);
        }
        let shape = self.stored(call)?;
        self.define(call, shape, Op::FunctionCall, ids(&operands))
    }

    fn extended(&mut self, call: Value<'m>, number: u32, count: usize) -> Result<()> {
        let mut operands =
            vec![Operand::IdRef(self.module.opencl), Operand::LiteralExtInstInteger(number)];
        operands.extend(ids(&self.values(call.operands().take(count))?));
        self.define(call, None, Op::ExtInst, operands)
    }

    /// Asks the device where a pointer points, unless that is known.
    fn narrow(&mut self, call: Value<'m>) -> Result<()> {
        let (pointer, space) = (call.operand(0), self.space(call));
        let shape = self.shape(space, call.module().int(8))?;
        let known = match self.space(pointer) {
            Space::Generic => {
                let generic =
                    self.value_as(pointer, Some(Shape { space: Space::Generic, ..shape }))?;
                let operands = vec![Operand::IdRef(generic), space.class().into()];
                return self.define(call, Some(shape), Op::GenericCastToPtrExplicit, operands);
            }
            actual if actual == space => pointer,
            _ => call.ty().zero(),
        };
        let id = self.value_as(known, Some(shape))?;
        self.hold(call, id, Some(shape));
        Ok(())
    }

    fn position(&mut self, call: Value<'m>, name: &str) -> Result<()> {
        let which = POSITIONS.iter().find(|it| name.strip_prefix(builtin::POSITION) == Some(it.0));
        let (Some(&(_, which)), Some(dimension @ 0..3)) = (which, call.operand(0).as_u64()) else {
            return unsupported(call);
        };
        let (variable, ty) = self.module.position(which);
        let vector = Operand::IdRef(self.compute(Op::Load, ty, ids(&[variable])));
        self.define(
            call,
            None,
            Op::CompositeExtract,
            vec![vector, Operand::LiteralBit32(dimension as u32)],
        )
    }
}
