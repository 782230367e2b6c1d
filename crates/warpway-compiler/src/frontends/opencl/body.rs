//! Writes the body of a builtin as LLVM text, from expressions whose values know their OpenCL types.
//!
//! Nothing here checks those types. LLVM's parser does, so a signature that is no builtin's gives
//! an error and never a panic.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};

use super::types::{Kind, Ty};

#[derive(Default)]
pub(super) struct Body {
    /// How each value is spelt as an operand.
    operands: RefCell<Vec<String>>,
    slots: RefCell<String>,
    lines: RefCell<String>,
    declarations: RefCell<BTreeSet<String>>,
}

#[derive(Clone, Copy)]
pub(super) struct Val<'b> {
    pub(super) body: &'b Body,
    number: usize,
    pub(super) ty: Ty,
}

impl Body {
    /// The instructions, and the declarations of the functions that they call.
    pub(super) fn finish(&self) -> (String, BTreeSet<String>) {
        (self.slots.take() + &self.lines.take(), self.declarations.take())
    }

    /// A parameter or constant that is spelt `text`.
    pub(super) fn operand(&self, ty: Ty, text: String) -> Val<'_> {
        let mut operands = self.operands.borrow_mut();
        operands.push(text);
        Val { body: self, number: operands.len() - 1, ty }
    }

    fn fresh(&self, ty: Ty) -> Val<'_> {
        let name = format!("%v{}", self.operands.borrow().len());
        self.operand(ty, name)
    }

    pub(super) fn emit(&self, ty: Ty, instruction: String) -> Val<'_> {
        let value = self.fresh(ty);
        let result = if ty == Ty::VOID { String::new() } else { format!("{value:#} = ") };
        self.lines.borrow_mut().push_str(&format!("  {result}{instruction}\n"));
        value
    }

    pub(super) fn nothing(&self) -> Val<'_> {
        self.fresh(Ty::VOID)
    }

    pub(super) fn number(&self, ty: Ty, number: i128) -> Val<'_> {
        match ty.kind {
            Kind::Float => self.real(ty, number as f64),
            _ => self.operand(ty, number.to_string()),
        }
    }

    /// A `float` or `double`, or a number that a `half` can hold exactly.
    pub(super) fn real(&self, ty: Ty, number: f64) -> Val<'_> {
        let number = if ty.bits == 32 { f64::from(number as f32) } else { number };
        self.operand(ty, format!("0x{:016X}", number.to_bits()))
    }

    /// Calls an intrinsic, or a function of the device that has `attributes`.
    pub(super) fn call(
        &self,
        ty: Ty,
        name: &str,
        arguments: &[Val<'_>],
        attributes: &str,
    ) -> Val<'_> {
        let list = |each: fn(&Val<'_>) -> String| {
            arguments.iter().map(each).collect::<Vec<_>>().join(", ")
        };
        if !name.starts_with("llvm.") {
            let types = list(|it| it.ty.to_string());
            self.declarations
                .borrow_mut()
                .insert(format!("declare {ty} @{name}({types}) {attributes}\n"));
        }
        self.emit(ty, format!("call {ty} @{name}({})", list(|it| it.to_string())))
    }

    /// Adds the text of a function that builtins share.
    pub(super) fn include(&self, text: &str) {
        self.declarations.borrow_mut().insert(text.into());
    }

    /// The address of a variable.
    pub(super) fn slot(&self, ty: Ty) -> Val<'_> {
        let slot = self.fresh(ty.pointer());
        self.slots.borrow_mut().push_str(&format!("  {slot:#} = alloca {ty}\n"));
        slot
    }

    pub(super) fn vector<'b>(&'b self, lanes: &[Val<'b>]) -> Val<'b> {
        let ty = Ty { lanes: lanes.len() as u32, ..lanes[0].ty };
        let insert =
            |whole, (at, lane)| self.emit(ty, format!("insertelement {whole}, {lane}, i32 {at}"));
        match lanes {
            [only] => *only,
            _ => lanes.iter().enumerate().fold(self.operand(ty, "poison".into()), insert),
        }
    }

    fn label(&self) -> usize {
        self.nothing().number
    }

    fn jump(&self, to: usize, next: usize) {
        self.lines.borrow_mut().push_str(&format!("  br label %b{to}\nb{next}:\n"));
    }

    fn branch(&self, condition: Val<'_>, then: usize, otherwise: usize) {
        let text = format!("  br {condition}, label %b{then}, label %b{otherwise}\nb{then}:\n");
        self.lines.borrow_mut().push_str(&text);
    }

    /// What `arm(true)` computes if `condition` holds, else what `arm(false)` does.
    pub(super) fn either<'b>(
        &'b self,
        condition: Val<'b>,
        arm: impl Fn(bool) -> Val<'b>,
    ) -> Val<'b> {
        let ([then, otherwise, end], mut slot) = ([(); 3].map(|()| self.label()), None);
        self.branch(condition, then, otherwise);
        for (holds, next) in [(true, otherwise), (false, end)] {
            let value = arm(holds);
            if value.ty != Ty::VOID {
                slot.get_or_insert_with(|| self.slot(value.ty)).store(value);
            }
            self.jump(end, next);
        }
        slot.map_or_else(|| self.nothing(), Val::load)
    }

    /// A loop from `first` while below `end`. `step` does one round, and returns the next count.
    pub(super) fn count<'b>(
        &'b self,
        first: Val<'b>,
        end: Val<'b>,
        step: impl Fn(Val<'b>) -> Val<'b>,
    ) {
        let ([head, round, after], counter) = ([(); 3].map(|()| self.label()), self.slot(first.ty));
        counter.store(first);
        self.jump(head, head);
        let count = counter.load();
        self.branch(count.lt(end), round, after);
        counter.store(step(count));
        self.jump(head, after);
    }
}

/// A value, or a number that takes the type of the value beside it.
pub(super) trait Operand<'b> {
    fn like(self, other: Val<'b>) -> Val<'b>;
}

impl<'b> Operand<'b> for Val<'b> {
    fn like(self, _: Val<'b>) -> Val<'b> {
        self
    }
}

impl<'b> Operand<'b> for i128 {
    fn like(self, other: Val<'b>) -> Val<'b> {
        other.body.number(other.ty, self)
    }
}

impl<'b> Operand<'b> for f64 {
    fn like(self, other: Val<'b>) -> Val<'b> {
        other.body.real(other.ty, self)
    }
}

/// Each comparison, with its predicates for signed, unsigned and floating-point numbers.
macro_rules! comparisons {
    ($($name:ident $predicates:expr;)*) => {$(
        pub(super) fn $name(self, other: impl Operand<'b>) -> Val<'b> {
            let predicate = self.choose($predicates);
            self.body.emit(Ty::BOOL, format!("{predicate} {self}, {:#}", other.like(self)))
        }
    )*};
}

impl<'b> Val<'b> {
    fn choose(self, [signed, unsigned, float]: [&'static str; 3]) -> &'static str {
        match self.ty.kind {
            Kind::Signed => signed,
            Kind::Float => float,
            _ => unsigned,
        }
    }

    comparisons! {
        eq ["icmp eq", "icmp eq", "fcmp oeq"];
        ne ["icmp ne", "icmp ne", "fcmp une"];
        lt ["icmp slt", "icmp ult", "fcmp olt"];
        le ["icmp sle", "icmp ule", "fcmp ole"];
        gt ["icmp sgt", "icmp ugt", "fcmp ogt"];
        ge ["icmp sge", "icmp uge", "fcmp oge"];
    }

    /// `value` where `condition` holds, else this.
    pub(super) fn unless(self, condition: Val<'b>, value: impl Operand<'b>) -> Val<'b> {
        self.body.emit(self.ty, format!("select {condition}, {}, {self}", value.like(self)))
    }

    /// Calls the intrinsic `llvm.NAME` on this and `others`, for a result of this type.
    pub(super) fn apply(self, name: &str, others: &[Val<'b>]) -> Val<'b> {
        self.body.call(self.ty, &format!("llvm.{name}"), &[&[self], others].concat(), "")
    }

    pub(super) fn min(self, other: impl Operand<'b>) -> Val<'b> {
        self.apply(self.choose(["smin", "umin", "minnum"]), &[other.like(self)])
    }

    pub(super) fn max(self, other: impl Operand<'b>) -> Val<'b> {
        self.apply(self.choose(["smax", "umax", "maxnum"]), &[other.like(self)])
    }

    pub(super) fn fabs(self) -> Val<'b> {
        self.apply("fabs", &[])
    }

    pub(super) fn with_sign_of(self, other: Val<'b>) -> Val<'b> {
        self.apply("copysign", &[other])
    }

    pub(super) fn is_nan(self) -> Val<'b> {
        self.ne(self)
    }

    pub(super) fn is_infinite(self) -> Val<'b> {
        self.fabs().eq(f64::INFINITY)
    }

    /// The same bits as another kind of number.
    pub(super) fn seen_as(self, kind: Kind) -> Val<'b> {
        let ty = Ty { kind, ..self.ty };
        self.body.emit(ty, format!("bitcast {self} to {ty}"))
    }

    /// Converts a scalar as C does, but a float saturates where an integer cannot hold it.
    pub(super) fn to(self, ty: Ty) -> Val<'b> {
        let opcode = match (self.ty.kind == Kind::Float, ty.kind == Kind::Float) {
            (true, false) => {
                let sign = if ty.kind == Kind::Signed { 's' } else { 'u' };
                return self.body.call(ty, &format!("llvm.fpto{sign}i.sat"), &[self], "");
            }
            (false, true) => self.choose(["sitofp", "uitofp", ""]),
            _ if self.ty.bits == ty.bits => "bitcast",
            _ if self.ty.bits < ty.bits => self.choose(["sext", "zext", "fpext"]),
            _ => self.choose(["trunc", "trunc", "fptrunc"]),
        };
        self.body.emit(ty, format!("{opcode} {self} to {ty}"))
    }

    /// A `half` as a `float`, and anything else as it is.
    pub(super) fn promoted(self) -> Val<'b> {
        if self.ty == Ty::HALF { self.to(Ty::FLOAT) } else { self }
    }

    /// Lane `index` of a vector, or a pointer to it. A scalar stands for all lanes.
    pub(super) fn lane(self, index: Val<'b>) -> Val<'b> {
        match (self.ty.lanes, self.ty.space) {
            (1, _) => self,
            (_, None) => {
                self.body.emit(self.ty.scalar(), format!("extractelement {self}, {index}"))
            }
            (_, Some(_)) => self.pointing_to(self.ty.scalar()).at(index),
        }
    }

    pub(super) fn lanes(self) -> Vec<Val<'b>> {
        (0..self.ty.lanes).map(|at| self.lane(self.body.number(Ty::SIZE, at.into()))).collect()
    }

    pub(super) fn pointing_to(self, ty: Ty) -> Val<'b> {
        Val { ty: ty.pointer(), ..self }
    }

    /// The address of element `index`.
    pub(super) fn at(self, index: Val<'b>) -> Val<'b> {
        self.body.emit(self.ty, format!("getelementptr {}, {self}, {index}", self.ty.pointee()))
    }

    /// The alignment that can be counted on, which is that of a lane.
    pub(super) fn align(self) -> u32 {
        self.ty.bits.div_ceil(8)
    }

    pub(super) fn load(self) -> Val<'b> {
        let ty = self.ty.pointee();
        self.body.emit(ty, format!("load {ty}, {self}, align {}", self.align()))
    }

    pub(super) fn store(self, value: Val<'b>) -> Val<'b> {
        let (ty, align) = (self.ty.pointee(), self.align());
        self.body.emit(Ty::VOID, format!("store {ty} {value:#}, {self}, align {align}"))
    }
}

/// With its type, or as `{:#}` without.
impl fmt::Display for Val<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operand = &self.body.operands.borrow()[self.number];
        if f.alternate() { f.write_str(operand) } else { write!(f, "{} {operand}", self.ty) }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $opcodes:expr;)*) => {$(
        impl<'b, T: Operand<'b>> $trait<T> for Val<'b> {
            type Output = Val<'b>;
            fn $method(self, other: T) -> Val<'b> {
                let opcode = self.choose($opcodes);
                self.body.emit(self.ty, format!("{opcode} {self}, {:#}", other.like(self)))
            }
        }
    )*};
}

operators! {
    Add add ["add", "add", "fadd"];
    Sub sub ["sub", "sub", "fsub"];
    Mul mul ["mul", "mul", "fmul"];
    Div div ["sdiv", "udiv", "fdiv"];
    Rem rem ["srem", "urem", "frem"];
    BitAnd bitand ["and"; 3];
    BitOr bitor ["or"; 3];
    BitXor bitxor ["xor"; 3];
    Shl shl ["shl"; 3];
    Shr shr ["ashr", "lshr", "lshr"];
}

impl<'b> Neg for Val<'b> {
    type Output = Val<'b>;
    fn neg(self) -> Val<'b> {
        match self.ty.kind {
            Kind::Float => self.body.emit(self.ty, format!("fneg {self}")),
            _ => Sub::sub(0.like(self), self),
        }
    }
}

impl<'b> Not for Val<'b> {
    type Output = Val<'b>;
    fn not(self) -> Val<'b> {
        BitXor::bitxor(self, -1)
    }
}

/// Applies `scalar` to each lane of `arguments`.
pub(super) fn lanewise<'b>(
    arguments: &[Val<'b>],
    scalar: impl Fn(&[Val<'b>]) -> Option<Val<'b>>,
) -> Option<Val<'b>> {
    let (body, lanes) = (arguments.first()?.body, arguments.iter().map(|it| it.ty.lanes).max()?);
    arguments.iter().all(|it| [1, lanes].contains(&it.ty.lanes)).then_some(())?;
    let lane = |at: u32| {
        let index = body.number(Ty::SIZE, at.into());
        scalar(&arguments.iter().map(|it| it.lane(index)).collect::<Vec<_>>())
    };
    Some(body.vector(&(0..lanes).map(lane).collect::<Option<Vec<_>>>()?))
}
