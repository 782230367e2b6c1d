//! Makes LLVM's instructions. Outside a function the same calls make constants, which is all that
//! `OpSpecConstantOp` needs.

use std::fmt::{self, Write};

use super::error::{Problem, Result, invalid, unsupported};
use super::text::list;
use super::types::{Kind, MOST_DEPTH, Type};
use super::values::{Known, Value};
use super::{Reader, fold};

/// Adds an instruction with a result of some type.
macro_rules! emit {
    ($reader:expr, $ty:expr, $($format:tt)*) => { $reader.emit($ty, format_args!($($format)*)) };
}
pub(super) use emit;

impl Reader<'_> {
    pub(super) fn emit(&mut self, ty: &Type, text: fmt::Arguments<'_>) -> Result<Value> {
        if !self.body.is_open {
            return unsupported("this operation on such operands, in a constant,");
        }
        let name = if ty.is_void() { String::new() } else { self.body.next() };
        let (start, body) = (self.body.out.len(), &mut self.body);
        let equals = if ty.is_void() { "" } else { " = " };
        let _ = writeln!(body.out, "  {name}{equals}{text}{}", body.location);
        self.spend(self.body.out.len() - start)?;
        Ok(Value::new(ty, &name, Known::Nothing))
    }

    pub(super) fn statement(&mut self, text: fmt::Arguments<'_>) -> Result<()> {
        self.emit(&Type::void(), text).map(drop)
    }

    /// Memory that lasts as long as the function's frame.
    pub(super) fn slot(&mut self, ty: &Type, align: Option<u64>) -> Result<Value> {
        let (name, align) = (self.body.fresh(), align.unwrap_or(ty.align));
        ty.bytes()?;
        let _ = writeln!(self.body.slots, "  {name} = alloca {ty}, align {align}");
        Ok(Value::new(&self.private_pointer()?, &name, Known::Nothing))
    }

    /// A slot that holds `value`.
    pub(super) fn spill(&mut self, value: &Value) -> Result<Value> {
        let slot = self.slot(&value.ty, None)?;
        self.statement(format_args!("store {value}, {slot}")).map(|()| slot)
    }

    pub(super) fn load(&mut self, ty: &Type, pointer: &Value) -> Result<Value> {
        emit!(self, ty, "load {ty}, {pointer}")
    }

    /// Whether an operation that cannot be folded must be a constant expression.
    pub(super) fn is_global(&self) -> bool {
        !self.body.is_open
    }

    pub(super) fn expression(&self, ty: &Type, text: &str, operands: &[&Value]) -> Result<Value> {
        let deepest = operands.iter().map(|it| it.depth()).max().unwrap_or(0);
        if deepest >= MOST_DEPTH {
            return Err(Problem::Limit("255 nested constants"));
        }
        self.spend(text.len())?;
        Ok(Value::new(ty, text, Known::Expression(deepest + 1, None)))
    }

    /// `name` may have flags after it.
    pub(super) fn binary(&mut self, name: &str, left: &Value, right: &Value) -> Result<Value> {
        let (ty, bare) = (&left.ty, name.split(' ').next().unwrap_or(name));
        if right.ty != *ty || ty.bits().is_none() || ty.is_float() != name.starts_with('f') {
            return invalid(format!("`{ty}` and `{}` are not operands of `{bare}`", right.ty));
        }
        let operation = if ty.is_float() { fold::floats } else { fold::integers };
        match fold::lanewise(ty, &[left, right], |it, width| operation(bare, it[0], it[1], width)) {
            Some(folded) if ty.is_int() || self.is_global() => Ok(folded),
            None if self.is_global() && matches!(bare, "add" | "sub" | "xor") => {
                self.expression(ty, &format!("{bare} ({left}, {right})"), &[left, right])
            }
            _ => emit!(self, ty, "{name} {left}, {}", right.text),
        }
    }

    /// The same with a constant on the right.
    pub(super) fn binary_with(&mut self, name: &str, left: &Value, right: u128) -> Result<Value> {
        self.binary(name, left, &Value::number(&left.ty, right))
    }

    /// An `icmp` or an `fcmp`, by the operands' type.
    pub(super) fn compare(
        &mut self,
        predicate: &str,
        left: &Value,
        right: &Value,
    ) -> Result<Value> {
        let (ty, is_float) = (left.ty.with_scalar(Type::int(1)), left.ty.is_float());
        if right.ty != left.ty || left.ty.bits().or(left.ty.space()).is_none() {
            return invalid(format!("`{}` cannot be compared with `{}`", left.ty, right.ty));
        }
        let operation = if is_float { fold::floats } else { fold::integers };
        match fold::lanewise(&ty, &[left, right], |it, width| {
            operation(predicate, it[0], it[1], width)
        }) {
            Some(folded) => Ok(folded),
            None => emit!(
                self,
                &ty,
                "{}cmp {predicate} {left}, {}",
                if is_float { 'f' } else { 'i' },
                right.text
            ),
        }
    }

    pub(super) fn select(
        &mut self,
        condition: &Value,
        then: &Value,
        otherwise: &Value,
    ) -> Result<Value> {
        let ty = &then.ty;
        if otherwise.ty != *ty || condition.ty.bits() != Some(1) {
            return invalid("a choice needs a Boolean, and two values of one type");
        }
        let pick = |it: &[u128], _| Some(if it[0] != 0 { it[1] } else { it[2] });
        match (condition.as_bits(), fold::lanewise(ty, &[condition, then, otherwise], pick)) {
            (Some(bit), _) => Ok(if bit != 0 { then } else { otherwise }.clone()),
            (_, Some(folded)) => Ok(folded),
            _ => emit!(self, ty, "select {condition}, {then}, {otherwise}"),
        }
    }

    pub(super) fn cast(&mut self, name: &str, value: &Value, ty: &Type) -> Result<Value> {
        let is = |ty: &Type, kind| match kind {
            'i' => ty.is_int(),
            'f' => ty.is_float(),
            'p' => ty.space().is_some(),
            _ => ty.bits().is_some(),
        };
        let (from, to) = match name {
            "trunc" | "zext" | "sext" => ('i', 'i'),
            "fptrunc" | "fpext" => ('f', 'f'),
            "fptoui" | "fptosi" => ('f', 'i'),
            "uitofp" | "sitofp" => ('i', 'f'),
            "ptrtoint" => ('p', 'i'),
            "inttoptr" => ('i', 'p'),
            "addrspacecast" => ('p', 'p'),
            _ => ('n', 'n'),
        };
        let measure =
            |ty: &Type| ty.lanes() * if name == "bitcast" { ty.bits().unwrap_or(0) } else { 1 };
        if !is(&value.ty, from) || !is(ty, to) || measure(&value.ty) != measure(ty) {
            return invalid(format!("`{name}` cannot turn `{}` into `{ty}`", value.ty));
        } else if value.ty == *ty {
            return Ok(value.retyped(ty));
        }
        let bits = ty.bits().unwrap_or(0);
        let is_expression = matches!(name, "trunc" | "bitcast") || from == 'p' || to == 'p';
        match fold::lanewise(ty, &[value], |it, width| fold::cast(name, it[0], width, bits)) {
            Some(folded) => Ok(folded),
            None if self.is_global() && is_expression => {
                let mut cast =
                    self.expression(ty, &format!("{name} ({value} to {ty})"), &[value])?;
                if let (Known::Expression(_, symbol), Known::Expression(_, known)) =
                    (&mut cast.known, &value.known)
                {
                    *symbol = known.clone().filter(|_| name == "addrspacecast");
                }
                Ok(cast)
            }
            None => emit!(self, ty, "{name} {value} to {ty}"),
        }
    }

    pub(super) fn resize(&mut self, value: &Value, ty: &Type, is_signed: bool) -> Result<Value> {
        let widen = if is_signed { "sext" } else { "zext" };
        self.cast(if ty.bits() < value.ty.bits() { "trunc" } else { widen }, value, ty)
    }

    pub(super) fn cast_pointer(&mut self, pointer: &Value, ty: &Type) -> Result<Value> {
        match pointer.known {
            Known::Lazy(_) if ty.space().and(pointer.ty.space()).is_some() => {
                Ok(pointer.retyped(ty))
            }
            _ => self.cast("addrspacecast", pointer, ty),
        }
    }

    pub(super) fn extract(&mut self, whole: &Value, index: u32) -> Result<Value> {
        let ty = whole.ty.member(index.into())?;
        match (whole.member(index.into()), &whole.ty.kind) {
            (Some(member), _) => Ok(member),
            (_, Kind::Vector(..)) => emit!(self, ty, "extractelement {whole}, i32 {index}"),
            _ => emit!(self, ty, "extractvalue {whole}, {index}"),
        }
    }

    pub(super) fn insert(&mut self, whole: &Value, index: u32, member: Value) -> Result<Value> {
        let (ty, member) = (&whole.ty, member.expect(whole.ty.member(index.into())?)?);
        if self.is_global() {
            let mut members = Vec::new();
            for at in 0..ty.count()? {
                let next = if at == index.into() {
                    member.clone()
                } else {
                    self.extract(whole, at as u32)?
                };
                self.spend(size_of::<Value>() + next.ty.text.len() + next.text.len())?;
                members.push(next);
            }
            return self.compose(ty, members);
        }
        match ty.kind {
            Kind::Vector(..) => emit!(self, ty, "insertelement {whole}, {member}, i32 {index}"),
            _ => emit!(self, ty, "insertvalue {whole}, {member}, {index}"),
        }
    }

    /// The members of a composite, or else the value alone.
    pub(super) fn members(&mut self, whole: &Value) -> Result<Vec<Value>> {
        let Ok(count) = whole.ty.count() else { return Ok(vec![whole.clone()]) };
        self.spend((count as usize).saturating_mul(size_of::<Value>()))?;
        (0..count as u32).map(|index| self.extract(whole, index)).collect()
    }

    /// The reverse of [`Reader::members`].
    pub(super) fn compose(&mut self, ty: &Type, mut members: Vec<Value>) -> Result<Value> {
        if members.len() as u64 != ty.count().unwrap_or(1) {
            return invalid(format!("`{ty}` does not have {} members", members.len()));
        } else if ty.count().is_err() {
            return members.remove(0).expect(ty);
        } else if !members.iter().all(Value::is_constant) {
            let mut members = (0..).zip(members);
            return members.try_fold(Value::undefined(ty), |whole, (index, it)| {
                self.insert(&whole, index, it)
            });
        }
        let members = (0..).zip(members).map(|(index, it)| it.expect(ty.member(index)?));
        let whole = Value::composite(ty, members.collect::<Result<_>>()?);
        self.spend(whole.text.len()).map(|()| whole)
    }

    pub(super) fn splat(&mut self, scalar: &Value, ty: &Type) -> Result<Value> {
        self.compose(ty, vec![scalar.clone(); ty.lanes() as usize])
    }

    /// Calls a function that LLVM defines, named after the types in `overloads`.
    pub(super) fn intrinsic(
        &mut self,
        stem: &str,
        overloads: &[&Type],
        result: &Type,
        arguments: &[Value],
    ) -> Result<Value> {
        if let Some(odd) = overloads.iter().find(|it| it.bits().or(it.space()).is_none()) {
            return invalid(format!("`{odd}` is not an operand of `{stem}`"));
        }
        let name =
            overloads.iter().fold(format!("llvm.{stem}"), |name, it| name + "." + &it.suffix());
        let parameters = list(arguments.iter().map(|it| &it.ty));
        self.declare(&name, || format!("declare {result} @{name}({parameters})\n"));
        emit!(self, result, "call {result} @{name}({})", list(arguments))
    }
}

impl Value {
    /// How deep its constant expressions are.
    fn depth(&self) -> u32 {
        match &self.known {
            Known::Expression(depth, _) => *depth,
            Known::Members(members) => members.iter().map(Value::depth).max().unwrap_or(0) + 1,
            _ => 0,
        }
    }
}
