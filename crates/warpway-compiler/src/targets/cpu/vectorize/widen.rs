//! The vector form of each instruction that is no branch and no access to memory.

use std::collections::HashMap;

use warpway_llvm::{Block, Builder, Module, Opcode, Type, TypeKind, Value};

use super::agreed_rounds::asked_of_all;
use super::shapes::{Plan, Shape, UNIFORM};
use crate::analysis::addresses::offset_terms;
use crate::analysis::effects::{intrinsic_name, is_hint, is_opaque};
use crate::ir::Arithmetic;

/// The intrinsics that work lane by lane, on the one type that their names end in.
const BY_LANE: &str = "abs bitreverse bswap ceil copysign ctlz ctpop cttz fabs floor fma fmuladd fshl fshr \
    is.fpclass maximum maximumnum maxnum minimum minimumnum minnum nearbyint rint round roundeven sadd.sat \
    sadd.with.overflow smax smin smul.with.overflow sqrt ssub.sat ssub.with.overflow trunc uadd.sat \
    uadd.with.overflow umax umin umul.with.overflow usub.sat usub.with.overflow";
/// Those whose names end in the result's type and then the operands'.
const CONVERTING: &str = "fptosi.sat fptoui.sat scmp ucmp";

pub(super) struct Widener<'a, 'm> {
    pub(super) module: &'m Module,
    pub(super) plan: &'a Plan<'m>,
    pub(super) function: Value<'m>,
    pub(super) lanes: u32,
    pub(super) builder: Builder<'m>,
    /// The lanes that run the current block, unless all do.
    pub(super) mask: Option<Value<'m>>,
    /// For a linear value the first lane's, and for a varying one the vector.
    pub(super) values: HashMap<Value<'m>, Value<'m>>,
    give_up: Block<'m>,
}

/// The stem of the intrinsic that `call` calls, if that has a vector form.
pub(super) fn vector_intrinsic(call: Value<'_>) -> Option<&'static str> {
    let name = intrinsic_name(call)?;
    let is_type = |part: &str| part.starts_with(['i', 'f']) && part[1..].parse::<u32>().is_ok();
    let has = |stem: &&str| {
        name.strip_prefix(stem)
            .and_then(|it| it.strip_prefix('.'))
            .is_some_and(|it| it.split('.').all(is_type))
    };
    BY_LANE.split(' ').chain(CONVERTING.split(' ')).find(has)
}

impl<'a, 'm> Widener<'a, 'm> {
    /// To give up is to call `fallback`, if there is one.
    pub(super) fn new(
        module: &'m Module,
        plan: &'a Plan<'m>,
        function: Value<'m>,
        lanes: u32,
        fallback: Option<Value<'m>>,
    ) -> Self {
        let [start, give_up] = ["start", "give.up"].map(|name| function.add_block(name));
        let builder = Builder::at_end(give_up);
        builder.ret(Some(
            fallback.map_or(module.bool(false), |it| builder.call(it, &function.parameters())),
        ));
        let draft = plan.graph.blocks[0].function();
        let values = draft.parameters().into_iter().zip(function.parameters()).collect();
        Widener {
            module,
            plan,
            function,
            lanes,
            builder: Builder::at_end(start),
            mask: None,
            values,
            give_up,
        }
    }

    /// A struct or array of scalars becomes a struct of vectors.
    pub(super) fn wide(&self, ty: Type<'m>) -> Type<'m> {
        match ty.kind() {
            TypeKind::Struct | TypeKind::Array => {
                let members: Vec<_> =
                    (0..ty.len() as u32).map(|index| self.wide(ty.member(index))).collect();
                self.module.struct_of(&members)
            }
            _ => ty.vector(self.lanes),
        }
    }

    pub(super) fn type_of(&self, value: Value<'m>) -> Type<'m> {
        if self.plan.shape(value) == Shape::Varying { self.wide(value.ty()) } else { value.ty() }
    }

    pub(super) fn mask_type(&self) -> Type<'m> {
        self.wide(self.module.int(1))
    }

    /// A stack slot that starts as zero.
    pub(super) fn variable(&self, ty: Type<'m>) -> Value<'m> {
        let builder = Builder::at_start(self.function);
        let slot = builder.alloca(ty, self.plan.layout.align(ty));
        builder.store(ty.zero(), slot, slot.align());
        slot
    }

    pub(super) fn read(&self, slot: Value<'m>) -> Value<'m> {
        self.builder.load(slot.allocated_type(), slot, slot.align())
    }

    pub(super) fn write(&self, slot: Value<'m>, value: Value<'m>) {
        self.builder.store(value, slot, slot.align());
    }

    /// Gives up unless `condition` holds.
    pub(super) fn require(&mut self, condition: Value<'m>) {
        let (next, yes) = (self.function.add_block("holds"), self.module.bool(true));
        let expect = self.module.intrinsic("llvm.expect", &[yes.ty()]);
        let likely = self.builder.call(expect, &[self.builder.freeze(condition), yes]);
        let branch = self.builder.branch(likely, next, self.give_up);
        self.builder = Builder::at_end(next).located_at(branch);
    }

    /// A linear value in the first lane.
    pub(super) fn scalar(&self, value: Value<'m>) -> Value<'m> {
        if value.is_instruction() {
            self.values[&value]
        } else {
            self.values.get(&value).copied().unwrap_or(value)
        }
    }

    pub(super) fn vector(&self, value: Value<'m>) -> Value<'m> {
        match self.plan.shape(value) {
            Shape::Varying => self.values[&value],
            UNIFORM => self.splat(self.scalar(value)),
            Shape::Linear(stride) if value.ty().is_pointer() => self.builder.element(
                self.module.int(8),
                self.scalar(value),
                self.steps(self.module.int(64), stride),
            ),
            Shape::Linear(stride) => {
                self.builder.add(self.splat(self.scalar(value)), self.steps(value.ty(), stride))
            }
        }
    }

    pub(super) fn steps(&self, ty: Type<'m>, stride: i64) -> Value<'m> {
        let step = |lane: u32| ty.constant(stride.wrapping_mul(lane.into()) as u64);
        self.builder.compose(self.wide(ty), (0..self.lanes).map(step))
    }

    /// Applies `leaf` to the corresponding scalars or vectors within `values`, to make a `result`.
    fn by_member(
        &self,
        result: Type<'m>,
        values: &[Value<'m>],
        leaf: &dyn Fn(&[Value<'m>]) -> Value<'m>,
    ) -> Value<'m> {
        if !matches!(result.kind(), TypeKind::Struct | TypeKind::Array) {
            return leaf(values);
        }
        let member = |index| {
            let parts: Vec<_> = values.iter().map(|&it| self.builder.extract(it, index)).collect();
            self.by_member(result.member(index), &parts, leaf)
        };
        self.builder.compose(result, (0..result.len() as u32).map(member))
    }

    pub(super) fn splat(&self, scalar: Value<'m>) -> Value<'m> {
        self.by_member(self.wide(scalar.ty()), &[scalar], &|it| {
            let first = self.builder.insert(self.wide(it[0].ty()).poison(), 0, it[0]);
            self.builder.shuffle(first, first, &vec![0; self.lanes as usize])
        })
    }

    pub(super) fn blend(
        &self,
        lanes: Value<'m>,
        then: Value<'m>,
        otherwise: Value<'m>,
    ) -> Value<'m> {
        self.by_member(then.ty(), &[then, otherwise], &|it| {
            self.builder.select(lanes, it[0], it[1])
        })
    }

    /// Whether a condition, or each lane of one, is `value`.
    pub(super) fn is(&self, condition: Value<'m>, value: bool) -> Value<'m> {
        if value { condition } else { self.builder.equal(condition, condition.ty().zero()) }
    }

    /// The current lanes in which `condition` is `value`. In the others it may be poison.
    pub(super) fn lanes_where(&self, condition: Value<'m>, value: bool) -> Value<'m> {
        let all = self.is(self.vector(condition), value);
        self.mask.map_or(all, |mask| self.builder.select(mask, all, all.ty().zero()))
    }

    /// A bit for each lane.
    pub(super) fn mask_bits(&self, mask: Value<'m>) -> Value<'m> {
        self.builder.cast(Opcode::BitCast, mask, self.module.int(self.lanes))
    }

    pub(super) fn any(&self, mask: Value<'m>) -> Value<'m> {
        let bits = self.mask_bits(mask);
        self.builder.differ(bits, bits.ty().zero())
    }

    /// A value in the lane `lane`, which is an `i64`.
    pub(super) fn in_lane(&self, value: Value<'m>, lane: Value<'m>) -> Value<'m> {
        let step = |stride: i64| self.builder.mul(lane, self.module.i64(stride as u64));
        match self.plan.shape(value) {
            UNIFORM => self.scalar(value),
            Shape::Linear(stride) if value.ty().is_pointer() => {
                self.builder.offset_by(self.scalar(value), step(stride))
            }
            Shape::Linear(stride) => self
                .builder
                .add(self.scalar(value), self.builder.resize(step(stride), value.ty(), false)),
            Shape::Varying => self.by_member(value.ty(), &[self.values[&value]], &|it| {
                self.builder.extract_lane(it[0], lane)
            }),
        }
    }

    fn copy(&self, instruction: Value<'m>, operand: impl Fn(Value<'m>) -> Value<'m>) -> Value<'m> {
        let operands: Vec<_> = instruction.operands().map(operand).collect();
        let copy = self.builder.copy(instruction);
        (0..).zip(operands).for_each(|(index, operand)| copy.set_operand(index, operand));
        // These name the scopes of one item.
        ["alias.scope", "noalias"].into_iter().for_each(|tag| copy.set_tag(tag, false));
        copy
    }

    /// An instruction of linear operands, without the promises that hold only in lanes that run.
    pub(super) fn for_first_lane(&self, instruction: Value<'m>) -> Value<'m> {
        use Opcode::{
            Freeze, GetElementPtr, ICmp, IntToPtr, Or, PtrToInt, SExt, Select, Trunc, ZExt,
        };
        let (builder, of) = (&self.builder, |index| self.scalar(instruction.operand(index)));
        match instruction.opcode().expect("it is an instruction") {
            Freeze => builder.freeze(of(0)),
            Select => builder.select(of(0), of(1), of(2)),
            ICmp => builder.compare(instruction.predicate(), of(0), of(1)),
            GetElementPtr => self.address(instruction, |value| self.scalar(value)),
            cast @ (IntToPtr | PtrToInt | SExt | Trunc | ZExt) => {
                builder.cast(cast, of(0), instruction.ty())
            }
            Or => builder.add(of(0), of(1)),
            opcode => builder.binary(opcode, of(0), of(1)),
        }
    }

    /// A `getelementptr`, with the parts that all lanes share added first.
    fn address(&self, gep: Value<'m>, operand: impl Fn(Value<'m>) -> Value<'m>) -> Value<'m> {
        let (constant, mut terms) = offset_terms(&self.plan.layout, gep);
        terms.sort_by_key(|&(index, _)| self.plan.shape(index) != UNIFORM);
        let start = self.builder.offset(operand(gep.operand(0)), constant as u64);
        terms.into_iter().fold(start, |base, (index, size)| {
            self.builder.element(self.module.bytes(size), base, operand(index))
        })
    }

    pub(super) fn widen(&mut self, instruction: Value<'m>) {
        self.builder.locate_at(instruction);
        let shape = self.plan.shape(instruction);
        let value = match instruction.opcode().expect("it is an instruction") {
            _ if is_hint(instruction) => return,
            Opcode::Alloca => {
                let size = self.plan.slot_stride(instruction) * u64::from(self.lanes);
                Builder::at_start(self.function)
                    .alloca(self.module.bytes(size), instruction.align().max(64))
            }
            _ if asked_of_all(instruction).is_some() => self.holds_in_all(instruction.operand(0)),
            _ if self.plan.guesses.contains_key(&instruction) => {
                let guess = self.plan.guesses[&instruction];
                self.guessed(instruction, guess)
            }
            _ if shape != Shape::Varying
                && instruction.operands().all(|it| self.plan.shape(it) == UNIFORM) =>
            {
                self.copy(instruction, |value| self.scalar(value))
            }
            _ if shape != Shape::Varying => self.for_first_lane(instruction),
            _ if is_opaque(instruction) => self.lane_by_lane(instruction),
            Opcode::Load => self.load(instruction),
            Opcode::Store => return self.store(instruction),
            Opcode::Call => match vector_intrinsic(instruction) {
                Some(stem) => self.call(instruction, stem),
                None => self.lane_by_lane(instruction),
            },
            opcode => self.compute(instruction, opcode),
        };
        if value.is_instruction()
            && shape == Shape::Varying
            && value.opcode() == instruction.opcode()
            && let Some(flags) = instruction.fast_math()
        {
            value.add_fast_math(flags);
        }
        self.values.insert(instruction, value);
    }

    fn compute(&self, instruction: Value<'m>, opcode: Opcode) -> Value<'m> {
        use Opcode::{
            ExtractValue, FCmp, FNeg, Freeze, GetElementPtr, ICmp, InsertValue, SDiv, SRem, Select,
            UDiv, URem,
        };
        let (builder, of) = (&self.builder, |index| self.vector(instruction.operand(index)));
        match opcode {
            Freeze => builder.freeze(of(0)),
            FNeg => builder.negate_float(of(0)),
            ICmp => builder.compare(instruction.predicate(), of(0), of(1)),
            FCmp => builder.compare_floats(instruction.float_predicate(), of(0), of(1)),
            Select if self.plan.shape(instruction.operand(0)) == UNIFORM => {
                builder.select(self.scalar(instruction.operand(0)), of(1), of(2))
            }
            Select => self.blend(of(0), of(1), of(2)),
            GetElementPtr => {
                let pick = |it| {
                    if self.plan.shape(it) == UNIFORM { self.scalar(it) } else { self.vector(it) }
                };
                let address = self.address(instruction, pick);
                if address.ty().is_pointer() { self.splat(address) } else { address }
            }
            ExtractValue => instruction
                .indices()
                .into_iter()
                .fold(of(0), |whole, index| builder.extract(whole, index)),
            InsertValue => self.insert(of(0), &instruction.indices(), of(1)),
            UDiv | URem | SDiv | SRem => {
                // A lane that does not run must not divide by zero, or overflow.
                let is_safe = instruction.operand(1).as_i64().is_some_and(|it| it > 0);
                let one = self.splat(instruction.ty().constant(1));
                let divisor = self
                    .mask
                    .filter(|_| !is_safe)
                    .map_or(of(1), |mask| builder.select(mask, of(1), one));
                builder.binary(opcode, builder.freeze(of(0)), divisor)
            }
            _ if instruction.operands().count() == 1 => {
                builder.cast(opcode, of(0), self.wide(instruction.ty()))
            }
            _ => builder.binary(opcode, of(0), of(1)),
        }
    }

    fn insert(&self, whole: Value<'m>, path: &[u32], member: Value<'m>) -> Value<'m> {
        let Some((&index, rest)) = path.split_first() else { return member };
        let part = self.insert(self.builder.extract(whole, index), rest, member);
        self.builder.insert(whole, index, part)
    }

    fn call(&self, call: Value<'m>, stem: &str) -> Value<'m> {
        let is_converting = CONVERTING.split(' ').any(|it| it == stem);
        let types = is_converting.then(|| call.ty()).into_iter().chain([call.operand(0).ty()]);
        let function = self
            .module
            .intrinsic(&format!("llvm.{stem}"), &types.map(|ty| self.wide(ty)).collect::<Vec<_>>());
        // A flag stays a scalar constant.
        let argument = |(value, ty): (Value<'m>, Type<'m>)| {
            if ty == value.ty() { value } else { self.vector(value) }
        };
        let arguments = call.arguments().into_iter().zip(function.content_type().parameters());
        self.builder.call(function, &arguments.map(argument).collect::<Vec<_>>())
    }

    /// Repeats an instruction in a loop over the current lanes, from the first on.
    fn lane_by_lane(&mut self, instruction: Value<'m>) -> Value<'m> {
        let result =
            (!instruction.ty().is_void()).then(|| self.variable(self.wide(instruction.ty())));
        self.for_each_lane(|code, lane| {
            let value = code.copy(instruction, |operand| code.in_lane(operand, lane));
            if let Some(slot) = result {
                let whole = code.read(slot);
                let insert = |it: &[Value<'m>]| code.builder.insert_lane(it[0], lane, it[1]);
                code.write(slot, code.by_member(whole.ty(), &[whole, value], &insert));
            }
        });
        result.map_or(instruction, |slot| self.read(slot))
    }

    pub(super) fn for_each_lane(&mut self, body: impl FnOnce(&Self, Value<'m>)) {
        let word = self.module.int(64);
        let all = word.constant(u64::MAX >> (64 - self.lanes));
        let bits =
            self.mask.map_or(all, |mask| self.builder.resize(self.mask_bits(mask), word, false));
        let [test, each, done] =
            ["lanes.left", "lane", "lanes.done"].map(|name| self.function.add_block(name));
        let entering = self.builder.jump(test);
        self.builder = Builder::at_end(test).located_at(entering);
        let left = self.builder.phi(word);
        self.builder.branch(self.builder.differ(left, word.zero()), each, done);
        self.builder = Builder::at_end(each).located_at(entering);
        body(self, self.builder.intrinsic("cttz", &[left, self.module.bool(true)]));
        let rest = self.builder.and(left, self.builder.sub(left, word.constant(1)));
        left.add_incoming(bits, entering.block());
        left.add_incoming(rest, self.builder.jump(test).block());
        self.builder = Builder::at_end(done).located_at(entering);
    }
}
