//! Spells LLVM's instructions as the emulator's.

use std::collections::HashMap;

use warpway_emulator::address::Space;
use warpway_emulator::{Family, Function, Op, Program, Query};
use warpway_llvm::{
    AtomicOp, Block, Module, Opcode, Ordering, Place, Predicate, Type, TypeKind, Value,
};

use super::code::{Address, Code, Register, widths};
use super::constants::Symbols;
use super::vendor::{self, space};
use super::{air, intrinsics, invalid, unsupported, wide};
use crate::analysis::addresses::offset_terms;
use crate::analysis::graph::reachable_from;
use crate::{Result, ir};

pub(super) fn translate(module: &Module, family: Family) -> Result<Program> {
    let kernel = module.definitions().into_iter().find(|&it| vendor::is_kernel(family, it));
    let kernel = kernel.ok_or_else(|| invalid("no function is a kernel".into()))?;
    let symbols = Symbols::new(module, kernel, family)?;
    let (mut functions, mut parameters, mut buffers) = (Vec::new(), Vec::new(), Vec::new());
    for &function in &symbols.functions {
        let mut body = Body { symbols: &symbols, code: Code::default(), values: HashMap::new() };
        match function == kernel {
            true if family == Family::Metal => buffers = air::bind(&mut body, kernel)?,
            true => parameters = body.load_arguments(kernel)?,
            false => body.take_arguments(function),
        }
        functions.push(body.translate(function)?);
    }
    let variables = symbols.variables()?;
    Ok(Program {
        family,
        lanes: vendor::lanes(kernel),
        parameters,
        buffers,
        functions,
        variables,
        shared: symbols.shared,
    })
}

/// A function that is being translated.
pub(super) struct Body<'a, 'm> {
    pub(super) symbols: &'a Symbols<'m>,
    pub(super) code: Code,
    pub(super) values: HashMap<Value<'m>, Vec<Register>>,
}

impl<'m> Body<'_, 'm> {
    pub(super) fn widths(&self, ty: Type<'_>) -> Vec<u8> {
        widths(&self.symbols.layout, ty)
    }

    pub(super) fn parts(&mut self, value: Value<'m>) -> Result<Vec<Register>> {
        if let Some(parts) = self.values.get(&value) {
            return Ok(parts.clone());
        }
        let constants = self.symbols.evaluate(value)?;
        let parts: Vec<_> = constants.into_iter().map(|it| self.code.constant(it)).collect();
        self.values.insert(value, parts.clone());
        Ok(parts)
    }

    pub(super) fn scalar(&mut self, value: Value<'m>) -> Result<Register> {
        match self.parts(value)?[..] {
            [register] => Ok(register),
            _ => Err(unsupported(value)),
        }
    }

    /// Computes each lane of `result` from those of `operands`, where a scalar serves every lane.
    pub(super) fn lanewise(
        &mut self,
        result: Value<'m>,
        operands: &[Value<'m>],
        mut lane: impl FnMut(&mut Code, &[Register]) -> Register,
    ) -> Result<Vec<Register>> {
        let is_wide = |it: &Value<'_>| matches!(it.ty().scalar().kind(), TypeKind::Int(129..));
        if operands.iter().chain([&result]).any(is_wide) {
            return Err(unsupported(result));
        }
        let parts = operands.iter().map(|&it| self.parts(it)).collect::<Result<Vec<_>>>()?;
        let each = |index: usize| {
            let operands: Vec<_> = parts.iter().map(|it| it[index % it.len()]).collect();
            lane(&mut self.code, &operands)
        };
        Ok((0..parts.iter().map(Vec::len).max().unwrap_or(1)).map(each).collect())
    }

    fn define(&mut self, value: Value<'m>) {
        let registers = self.code.fresh(self.widths(value.ty()).len());
        self.values.insert(value, registers);
    }

    fn take_arguments(&mut self, function: Value<'m>) {
        function.parameters().into_iter().for_each(|parameter| self.define(parameter));
        for (place, parameter) in (0..).map(Place::Parameter).zip(function.parameters()) {
            if let (Some(ty), Ok(space)) =
                (function.byval_type(place), space(self.symbols.family, parameter.ty()))
            {
                let align =
                    function.align_attribute(place).unwrap_or(self.symbols.layout.align(ty).into());
                let copy = self.copy_to_stack(ty, align as u32, self.values[&parameter][0], space);
                let copy = self.code.cast(copy, Space::Private, space);
                self.values.insert(parameter, vec![copy]);
            }
        }
    }

    /// Reads a kernel's parameters, each at the next multiple of its alignment. Returns their
    /// offsets and sizes.
    fn load_arguments(&mut self, kernel: Value<'m>) -> Result<Vec<(u32, u32)>> {
        let (layout, mut places) = (&self.symbols.layout, Vec::new());
        let base = self.code.op(Op::Query, 64, [Query::Arguments as u32]);
        for (place, parameter) in (0..).map(Place::Parameter).zip(kernel.parameters()) {
            let (by_value, by_reference) = (kernel.byval_type(place), kernel.byref_type(place));
            let pointee = by_value.or(by_reference);
            let ty = pointee.unwrap_or(parameter.ty());
            let align = pointee.and(kernel.align_attribute(place));
            let align = align.map_or(layout.align(ty), |align| align as u32);
            let end = places.last().map_or(0u32, |(offset, size)| offset + size);
            let offset = end.next_multiple_of(align);
            places.push((offset, layout.size(ty) as u32));
            let address = self.code.with(Op::Add, 64, base, offset);
            let parts = match (
                self.symbols.family,
                pointee.map(|_| space(self.symbols.family, parameter.ty())),
            ) {
                (_, None) => {
                    let at = Address { space: Space::Constant, base: address, align, offset: 0 };
                    self.code.load(layout, ty, at)
                }
                (Family::Gcn, Some(Ok(Space::Constant))) if by_reference.is_some() => vec![address],
                (Family::Ptx, Some(Ok(Space::Generic))) if by_value.is_some() => {
                    let copy = self.copy_to_stack(ty, align, address, Space::Constant);
                    vec![self.code.cast(copy, Space::Private, Space::Generic)]
                }
                _ => return Err(invalid(format!("a kernel cannot take `{parameter}` that way"))),
            };
            self.values.insert(parameter, parts);
        }
        Ok(places)
    }

    fn copy_to_stack(
        &mut self,
        ty: Type<'_>,
        align: u32,
        from: Register,
        space: Space,
    ) -> Register {
        let size = self.code.number(self.symbols.layout.size(ty));
        let slot = self.code.op(Op::Alloca, 64, [size, 0, align]);
        self.code.push(Space::Private, Op::Copy, 0, space as u32, [slot, from, size]);
        slot
    }

    fn translate(mut self, function: Value<'m>) -> Result<Function> {
        // Breadth first, a value comes before its uses, but for those in phis.
        let blocks = reachable_from([function.entry()], Block::successors);
        let instructions: Vec<_> = blocks.iter().map(|block| block.instructions()).collect();
        let phis = instructions.iter().flatten().filter(|it| it.is(Opcode::Phi));
        phis.for_each(|&phi| self.define(phi));
        // Until all code is there, a jump names an edge.
        let (mut starts, mut edges) = (HashMap::new(), Vec::new());
        for (&block, instructions) in blocks.iter().zip(instructions) {
            starts.insert(block, self.code.here());
            for instruction in instructions.into_iter().filter(|it| !it.is(Opcode::Phi)) {
                if matches!(instruction.opcode(), Some(Opcode::Br | Opcode::Switch)) {
                    self.branch(instruction, edges.len() as u32)?;
                    edges.extend(block.successors().into_iter().map(|to| (block, to)));
                } else {
                    let parts = self.instruction(instruction)?;
                    self.values.insert(instruction, parts);
                }
            }
        }
        let (end, mut targets) = (self.code.here() as usize, Vec::new());
        for (from, to) in edges {
            let start = self.code.here();
            self.set_phis(from, to)?;
            targets.push(if self.code.here() == start { starts[&to] } else { start });
            if self.code.here() != start {
                self.code.effect(Op::Jump, starts[&to], []);
            }
        }
        for step in &mut self.code.function.code[..end] {
            if matches!(step.op, Op::Jump | Op::JumpIfEqual | Op::Branch) {
                step.to = targets[step.to as usize];
            }
            if step.op == Op::Branch {
                step.c = targets[step.c as usize];
            }
        }
        Ok(Function { name: ir::path_of(function), ..self.code.function })
    }

    /// `edge` is the number of the first edge that leaves the block.
    fn branch(&mut self, branch: Value<'m>, edge: u32) -> Result<()> {
        if branch.is(Opcode::Switch) {
            let value = self.scalar(branch.operand(0))?;
            for (edge, (case, _)) in (edge + 1..).zip(branch.cases()) {
                let case = self.scalar(case)?;
                self.code.effect(Op::JumpIfEqual, edge, [value, case]);
            }
        } else if branch.block().successors().len() == 2 {
            let condition = self.scalar(branch.operand(0))?;
            self.code.effect(Op::Branch, edge, [condition, 0, edge + 1]);
            return Ok(());
        }
        self.code.effect(Op::Jump, edge, []);
        Ok(())
    }

    fn set_phis(&mut self, from: Block<'m>, to: Block<'m>) -> Result<()> {
        let mut moves = Vec::new();
        let all = std::iter::successors(to.first(), |last| last.next());
        for phi in all.take_while(|it| it.is(Opcode::Phi)) {
            let entry = phi.incoming().into_iter().find(|it| it.1 == from);
            let value = entry.expect("a phi has a value for each edge").0;
            moves.extend(self.parts(phi)?.into_iter().zip(self.parts(value)?));
        }
        moves.retain(|(to, from)| to != from);
        // Phis take their values all at once.
        for index in 0..moves.len() {
            if moves[..index].iter().any(|earlier| earlier.0 == moves[index].1) {
                moves[index].1 = self.code.op(Op::Move, 0, [moves[index].1]);
            }
        }
        moves.into_iter().for_each(|(to, from)| self.code.effect(Op::Move, to, [from]));
        Ok(())
    }

    fn instruction(&mut self, it: Value<'m>) -> Result<Vec<Register>> {
        use Opcode::*;
        let (layout, ty) = (&self.symbols.layout, it.ty());
        let opcode = it.opcode().expect("it is an instruction");
        Ok(match opcode {
            Ret => {
                let parts = it.operands().next().map_or(Ok(Vec::new()), |it| self.parts(it))?;
                let (start, end) = self.code.list(&parts);
                vec![self.code.op(Op::Return, 0, [0, start, end])]
            }
            Unreachable => vec![self.code.op(Op::Unreachable, 0, [])],
            Call => self.call(it)?,
            Fence => {
                let (acquires, releases) =
                    (it.ordering() != Ordering::Release, it.ordering() != Ordering::Acquire);
                vec![self.code.op(
                    Op::Fence,
                    0,
                    [0, 0, u32::from(acquires) | u32::from(releases) << 1],
                )]
            }
            Alloca => vec![self.alloca(it)?],
            Load => {
                let at = self.address(it, 0)?;
                self.code.load(layout, ty, at)
            }
            Store => {
                let (at, parts) = (self.address(it, 1)?, self.parts(it.operand(0))?);
                self.code.store(layout, it.operand(0).ty(), at, &parts);
                Vec::new()
            }
            AtomicRmw | CmpXchg => self.atomic(it)?,
            GetElementPtr => self.offset(it)?,
            Freeze => self.parts(it.operand(0))?,
            BitCast => {
                let (from, to) = (self.widths(it.operand(0).ty()), self.widths(ty));
                let parts = self.parts(it.operand(0))?;
                self.code.regroup(&parts, &from, &to, 0)
            }
            Select => {
                let [conditions, a, b] = [0, 1, 2].map(|at| self.parts(it.operand(at)));
                let (conditions, a, b) = (conditions?, a?, b?);
                let pick = |at: usize| {
                    self.code.select(conditions[at * conditions.len() / a.len()], a[at], b[at])
                };
                (0..a.len()).map(pick).collect()
            }
            ExtractValue | InsertValue | ExtractElement | InsertElement | ShuffleVector => {
                self.rearrange(it, opcode)?
            }
            _ if [ty, it.operand(0).ty()]
                .iter()
                .any(|ty| matches!(ty.kind(), TypeKind::Int(129..))) =>
            {
                wide::compute(self, it, opcode)?
            }
            _ => self.compute(it, opcode)?,
        })
    }

    fn compute(&mut self, it: Value<'m>, opcode: Opcode) -> Result<Vec<Register>> {
        use Opcode::*;
        let operands: Vec<_> = it.operands().collect();
        let (from, to) = (self.widths(operands[0].ty())[0], self.widths(it.ty())[0]);
        let (op, number) = match opcode {
            Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr => {
                return self.lanewise(it, &operands, |code, x| {
                    code.resize(x[0], from, to, opcode == SExt)
                });
            }
            AddrSpaceCast => {
                let from = space(self.symbols.family, operands[0].ty())?;
                let to = space(self.symbols.family, it.ty())?;
                return self.lanewise(it, &operands, |code, x| code.cast(x[0], from, to));
            }
            FNeg => {
                return self.lanewise(it, &operands, |code, x| {
                    code.with(Op::Xor, to, x[0], 1u128 << (to - 1))
                });
            }
            ICmp => {
                let (op, [a, b]) = comparison(it.predicate());
                return self.lanewise(it, &operands, |code, x| code.op(op, from, [x[a], x[b]]));
            }
            FCmp => (Op::FCmp, it.float_predicate()),
            FpTrunc | FpExt => (Op::FpToFp, to.into()),
            _ => (namesake(opcode).ok_or_else(|| unsupported(it))?, to.into()),
        };
        self.lanewise(it, &operands, |code, x| code.op(op, from, [x[0], x[x.len() - 1], number]))
    }

    fn rearrange(&mut self, it: Value<'m>, opcode: Opcode) -> Result<Vec<Register>> {
        let (mut ty, mut whole) = (it.operand(0).ty(), self.parts(it.operand(0))?);
        let size = |body: &Self, ty: Type<'_>| body.widths(ty).len();
        if opcode == Opcode::ShuffleVector {
            let lane = size(self, ty.scalar());
            whole.extend(self.parts(it.operand(1))?);
            let pick = |index: Option<u32>| &whole[index.unwrap_or(0) as usize * lane..][..lane];
            return Ok(it.shuffle_mask().into_iter().flat_map(pick).copied().collect());
        }
        let inserts = matches!(opcode, Opcode::InsertValue | Opcode::InsertElement);
        let new = if inserts { self.parts(it.operand(1))? } else { Vec::new() };
        let path = match (ty.kind(), it.operands().last().expect("it has operands")) {
            (TypeKind::Vector, index) if index.as_u64().is_none() => {
                let (index, lane) = (self.scalar(index)?, size(self, ty.scalar()));
                let mut picked = whole[..lane].to_vec();
                for (at, part) in whole.iter_mut().enumerate() {
                    let chosen = self.code.with(Op::Eq, 128, index, (at / lane) as u64);
                    match inserts {
                        true => *part = self.code.select(chosen, new[at % lane], *part),
                        false => {
                            picked[at % lane] = self.code.select(chosen, *part, picked[at % lane])
                        }
                    }
                }
                return Ok(if inserts { whole } else { picked });
            }
            (TypeKind::Vector, index) => vec![(index.as_u64().unwrap_or(0) % ty.len()) as u32],
            _ => it.indices(),
        };
        let mut start = 0;
        for index in path {
            start += (0..index).map(|before| size(self, ty.member(before))).sum::<usize>();
            ty = ty.member(index);
        }
        let old: Vec<_> = whole.splice(start..start + size(self, ty), new).collect();
        Ok(if inserts { whole } else { old })
    }

    fn offset(&mut self, gep: Value<'m>) -> Result<Vec<Register>> {
        let (bits, (constant, terms)) =
            (self.widths(gep.ty())[0], offset_terms(&self.symbols.layout, gep));
        let operands: Vec<_> =
            [gep.operand(0)].into_iter().chain(terms.iter().map(|it| it.0)).collect();
        let terms: Vec<_> =
            terms.iter().map(|(index, stride)| (self.widths(index.ty())[0], *stride)).collect();
        self.lanewise(gep, &operands, |code, x| {
            let start =
                if constant == 0 { x[0] } else { code.with(Op::Add, bits, x[0], constant as u64) };
            terms.iter().zip(&x[1..]).fold(start, |address, (&(width, stride), &index)| {
                let (index, stride) = (code.resize(index, width, bits, true), code.number(stride));
                code.op(Op::MulAdd, bits, [address, index, stride])
            })
        })
    }

    fn alloca(&mut self, alloca: Value<'m>) -> Result<Register> {
        let space = space(self.symbols.family, alloca.ty())?;
        if self.symbols.family == Family::Gcn && space != Space::Private {
            return Err(invalid(format!("`{alloca}` is not in private memory")));
        }
        let (count, size) =
            (self.scalar(alloca.operand(0))?, self.symbols.layout.size(alloca.allocated_type()));
        let size = self.code.with(Op::Mul, 128, count, size);
        let slot = self.code.op(Op::Alloca, 64, [size, 0, alloca.align()]);
        let is_metal = self.symbols.family == Family::Metal;
        Ok(self.code.cast(slot, Space::Private, if is_metal { Space::Generic } else { space }))
    }

    fn address(&mut self, access: Value<'m>, operand: u32) -> Result<Address> {
        let pointer = access.operand(operand);
        let (space, base) = (space(self.symbols.family, pointer.ty())?, self.scalar(pointer)?);
        if access.ordering() != Ordering::NotAtomic {
            self.code.op_in(space, Op::Atomic, 0, [base]);
        }
        Ok(Address { space, base, align: access.align(), offset: 0 })
    }

    fn atomic(&mut self, atomic: Value<'m>) -> Result<Vec<Register>> {
        let (layout, ty) = (&self.symbols.layout, atomic.operand(1).ty());
        let (at, operand, bits) =
            (self.address(atomic, 0)?, self.scalar(atomic.operand(1))?, self.widths(ty)[0]);
        let old = self.code.load(layout, ty, at)[0];
        if atomic.is(Opcode::CmpXchg) {
            let (new, same) =
                (self.scalar(atomic.operand(2))?, self.code.op(Op::Eq, bits, [old, operand]));
            let new = self.code.select(same, new, old);
            self.code.store(layout, ty, at, &[new]);
            return Ok(vec![old, same]);
        }
        let code = &mut self.code;
        let mut binary = |op| code.op(op, bits, [old, operand]);
        let new = match atomic.atomic_op() {
            AtomicOp::Xchg => operand,
            AtomicOp::Add => binary(Op::Add),
            AtomicOp::Sub => binary(Op::Sub),
            AtomicOp::And => binary(Op::And),
            AtomicOp::Or => binary(Op::Or),
            AtomicOp::Xor => binary(Op::Xor),
            AtomicOp::FAdd => binary(Op::FAdd),
            AtomicOp::FSub => binary(Op::FSub),
            AtomicOp::FMax => binary(Op::MaximumNum),
            AtomicOp::FMin => binary(Op::MinimumNum),
            AtomicOp::Nand => {
                let both = binary(Op::And);
                code.with(Op::Xor, bits, both, super::code::mask(bits))
            }
            AtomicOp::Max => intrinsics::extreme(code, "smax", bits, old, operand),
            AtomicOp::Min => intrinsics::extreme(code, "smin", bits, old, operand),
            AtomicOp::UMax => intrinsics::extreme(code, "umax", bits, old, operand),
            AtomicOp::UMin => intrinsics::extreme(code, "umin", bits, old, operand),
            _ => return Err(unsupported(atomic)),
        };
        code.store(layout, ty, at, &[new]);
        Ok(vec![old])
    }

    fn call(&mut self, call: Value<'m>) -> Result<Vec<Register>> {
        let callee = call.callee();
        if callee.as_assembly().is_some_and(|(text, _)| text.is_empty()) && call.ty().is_void() {
            return Ok(Vec::new());
        }
        if callee.is_intrinsic() {
            return intrinsics::translate(self, call);
        }
        if self.symbols.family == Family::Metal && callee.is_function() && callee.is_declaration() {
            return air::call(self, call);
        }
        let index = self.symbols.functions.iter().position(|&it| it == callee).filter(|&index| {
            index > 0
                && callee.content_type() == call.call_signature()
                && callee.convention() == call.convention()
        });
        let index =
            index.ok_or_else(|| invalid(format!("`{call}` calls no function of the module")))?;
        let arguments = call.arguments().into_iter().map(|it| self.parts(it));
        let arguments = arguments.collect::<Result<Vec<_>>>()?.concat();
        let (start, end) = self.code.list(&arguments);
        let results = self.code.fresh(self.widths(call.ty()).len());
        let first = results.first().copied().unwrap_or(0);
        self.code.effect(Op::Call, first, [index as u32, start, end]);
        Ok(results)
    }
}

/// An integer comparison, and the order of its operands.
pub(super) fn comparison(predicate: Predicate) -> (Op, [usize; 2]) {
    use Predicate::*;
    let op = match predicate {
        Ult | Ugt => Op::Ult,
        Ule | Uge => Op::Ule,
        Slt | Sgt => Op::Slt,
        Sle | Sge => Op::Sle,
        Ne => Op::Ne,
        Eq => Op::Eq,
        _ => unreachable!("integers have no other comparison"),
    };
    (op, if matches!(predicate, Ugt | Uge | Sgt | Sge) { [1, 0] } else { [0, 1] })
}

/// The emulator's operation of the same name.
pub(super) fn namesake(opcode: Opcode) -> Option<Op> {
    macro_rules! same {
        ($($name:ident)*) => {
            match opcode {
                $(Opcode::$name => Some(Op::$name),)*
                _ => None,
            }
        };
    }
    same!(Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor FAdd FSub FMul FDiv UiToFp SiToFp FpToUi FpToSi)
}
