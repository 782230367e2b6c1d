//! Addresses, and the instructions that use them without being atomic.

use rspirv::spirv::{Decoration, MemoryAccess, Op, StorageClass};

use super::Reader;
use super::build::emit;
use super::decode::Instruction;
use super::error::{Result, invalid, unsupported};
use super::types::{GENERIC, Kind, Type};
use super::values::{Known, Lazy, Value};

/// One set of memory operands.
#[derive(Clone, Copy, Default)]
struct Access {
    is_volatile: bool,
    is_nontemporal: bool,
    align: Option<u64>,
}

pub(super) fn alignment(bytes: u64) -> Result<u64> {
    match bytes {
        ..=0x1_0000_0000 if bytes.is_power_of_two() => Ok(bytes),
        _ => invalid(format!("{bytes} is not an alignment")),
    }
}

/// Takes one set from the front of `words`, if they have any.
fn access(words: &mut &[u32]) -> Result<Option<Access>> {
    let Some(&mask) = words.split_off_first() else { return Ok(None) };
    let has = |flag| MemoryAccess::from_bits_truncate(mask).contains(flag);
    let mut next =
        || words.split_off_first().map_or_else(|| invalid("a memory operand is missing"), Ok);
    let align = has(MemoryAccess::ALIGNED).then(&mut next).transpose()?;
    // The scopes of the other bits.
    (0..(mask & 0x3_0018).count_ones()).try_for_each(|_| next().map(drop))?;
    Ok(Some(Access {
        is_volatile: has(MemoryAccess::VOLATILE),
        is_nontemporal: has(MemoryAccess::NONTEMPORAL),
        align: align.filter(|&&it| it != 0).map(|&it| alignment(it.into())).transpose()?,
    }))
}

impl<'a> Reader<'a> {
    /// The result of an instruction that makes or casts an address, unless it is another.
    pub(super) fn address(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Option<Value>> {
        let value = match it.op {
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => {
                let base = self.operand(it.word(0)?)?;
                let pointee = self.typed_pointee(&base.ty)?;
                self.check_stride(self.definition(it.word(0)?)?.ty, &pointee)?;
                self.chain(it.op, ty, &pointee, base, it.from(1))
            }
            Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR => {
                let (pointee, base) = (self.ty(it.word(0)?)?, self.operand(it.word(1)?)?);
                self.check_stride(self.definition(it.word(1)?)?.ty, &pointee)?;
                self.chain(it.op, ty, &pointee, base, it.from(2))
            }
            Op::PtrCastToGeneric | Op::GenericCastToPtr => {
                self.operand(it.word(0)?).and_then(|it| self.cast_pointer(&it, ty))
            }
            Op::ConvertPtrToU => self.first(it).and_then(|[it]| self.cast("ptrtoint", &it, ty)),
            Op::ConvertUToPtr => self.first(it).and_then(|[it]| self.cast("inttoptr", &it, ty)),
            Op::Bitcast => self.operand(it.word(0)?).and_then(|it| self.bitcast(it, ty)),
            Op::SizeOf => {
                let pointer =
                    self.operand(it.word(0)?).map(|it| it.ty).or_else(|_| self.ty(it.word(0)?))?;
                let size = self.typed_pointee(&pointer)?.bytes()?;
                self.resize(&Value::number(&Type::int(64), size.into()), ty, false)
            }
            Op::PtrDiff => {
                let ([left, right], word) = (self.first(it)?, self.size_type());
                let size = self.pointee(&left.ty)?.map_or(Ok(1), |it| it.bytes())?;
                let ends =
                    [self.cast("ptrtoint", &left, &word)?, self.cast("ptrtoint", &right, &word)?];
                let bytes = self.binary("sub", &ends[0], &ends[1])?;
                let count = self.binary_with("sdiv", &bytes, size.into())?;
                self.resize(&count, ty, true)
            }
            _ => return Ok(None),
        };
        value.map(Some)
    }

    fn bitcast(&mut self, value: Value, ty: &Type) -> Result<Value> {
        let word = self.size_type();
        if value.ty.space().and(ty.space()).is_some() {
            return self.cast_pointer(&value, ty);
        }
        let value = self.force(value)?;
        if value.ty == *ty {
            Ok(value.retyped(ty))
        } else if value.ty.handle().or(ty.handle()).is_some()
            && value.ty.size == ty.size
            && !self.is_global()
        {
            self.spill(&value).and_then(|slot| self.load(ty, &slot))
        } else if value.ty.space().is_some() {
            self.cast("ptrtoint", &value, &word).and_then(|it| self.cast("bitcast", &it, ty))
        } else if ty.space().is_some() {
            self.cast("bitcast", &value, &word).and_then(|it| self.cast("inttoptr", &it, ty))
        } else {
            self.cast("bitcast", &value, ty)
        }
    }

    fn chain(
        &mut self,
        op: Op,
        ty: &Type,
        pointee: &Type,
        base: Value,
        ids: &[u32],
    ) -> Result<Value> {
        use Op::*;
        let has_element = !matches!(
            op,
            AccessChain
                | InBoundsAccessChain
                | UntypedAccessChainKHR
                | UntypedInBoundsAccessChainKHR
        );
        let may_leave = matches!(
            op,
            AccessChain | PtrAccessChain | UntypedAccessChainKHR | UntypedPtrAccessChainKHR
        );
        let mut indices = if has_element { Vec::new() } else { vec![Value::word(0)] };
        indices.extend(self.values(ids)?);
        if base.ty != *ty || ty.space().is_none() || indices.is_empty() {
            return invalid("the base and the result must be pointers to the same storage class");
        } else if indices.iter().any(|it| !matches!(it.ty.kind, Kind::Int(_))) {
            return invalid("an index is not an integer");
        }
        if let Some(&Lazy::Builtin(which, None)) = base.as_lazy() {
            let lane = |lane: Value| Ok(Value::lazy(ty, Lazy::Builtin(which, Some(lane))));
            match (&pointee.kind, &indices[..]) {
                (Kind::Vector(..), [first, index]) if first.as_bits() == Some(0) => {
                    return lane(index.clone());
                }
                (Kind::Int(32 | 64), [index]) => return lane(index.clone()),
                _ => {}
            }
        }
        let (base, mut inner) = (self.force(base)?, pointee);
        pointee.bytes()?;
        for index in &mut indices[1..] {
            inner = match (&inner.kind, index.as_bits()) {
                (Kind::Array(member, _) | Kind::Vector(member, _), _) => member,
                (Kind::Struct { .. }, Some(number @ ..0x1_0000)) => {
                    *index = Value::word(number as u32);
                    inner.member(number as u64)?
                }
                _ => return invalid(format!("`{inner}` has no such member")),
            };
        }
        let flag = if may_leave { "" } else { "inbounds " };
        let operands = format!("{pointee}, {base}, {}", super::text::list(&indices));
        if self.is_global() {
            let parts: Vec<_> = [&base].into_iter().chain(&indices).collect();
            return self.expression(ty, &format!("getelementptr {flag}({operands})"), &parts);
        }
        emit!(self, ty, "getelementptr {flag}{operands}")
    }

    /// What its decorations say of a variable's or a parameter's alignment.
    pub(super) fn alignment_of(&self, id: u32) -> Result<Option<u64>> {
        let by_id = self.preamble.number(id, Decoration::AlignmentId).map(|it| self.literal(it));
        let given =
            self.preamble.number(id, Decoration::Alignment).map(|it| Ok(it.into())).or(by_id);
        given.transpose()?.filter(|&it| it != 0).map(alignment).transpose()
    }

    /// What a variable holds, and the id of its first value.
    pub(super) fn content(&self, it: Instruction<'a>, ty: &Type) -> Result<(Type, Option<u32>)> {
        let class = it.choice(0, StorageClass::from_u32)?;
        if !matches!(ty.kind, Kind::Pointer { class: named, .. } if named == class) {
            return invalid("a variable's type is a pointer to its storage class");
        }
        match (it.op, it.from(1)) {
            (Op::Variable, rest) => Ok((self.typed_pointee(ty)?, rest.first().copied())),
            (_, [content, rest @ ..]) => Ok((self.ty(*content)?, rest.first().copied())),
            _ => Ok((Type::int(8), None)),
        }
    }

    pub(super) fn local_variable(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Value> {
        let (content, initial) = self.content(it, ty)?;
        let align = self.alignment_of(it.id)?.unwrap_or(content.align);
        let slot = self.slot(&content, Some(align))?.expect(ty)?.retyped(ty);
        if let Some(initial) = initial {
            let initial = self.value(initial)?.expect(&content)?;
            self.statement(format_args!("store {initial}, {slot}, align {align}"))?;
        }
        Ok(slot)
    }

    /// The words around a load or a store: ` volatile`, and what follows the address.
    fn qualifiers(&mut self, pointer: u32, mut words: &[u32]) -> Result<(&'static str, String)> {
        let access = access(&mut words)?.unwrap_or_default();
        let is_volatile = access.is_volatile || self.preamble.has(pointer, Decoration::Volatile);
        let mut after = access.align.map(|it| format!(", align {it}")).unwrap_or_default();
        if access.is_nontemporal {
            after += ", !nontemporal !{i32 1}";
        }
        Ok((if is_volatile { " volatile" } else { "" }, after))
    }

    pub(super) fn read_memory(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Value> {
        let pointer = self.operand(it.word(0)?)?;
        match pointer.as_lazy() {
            Some(Lazy::Builtin(which, lane)) => return self.read_builtin(*which, lane.clone(), ty),
            Some(&Lazy::SamplerVariable(bits)) => return Ok(Value::lazy(ty, Lazy::Sampler(bits))),
            _ => ty.bytes().and(self.pointee(&pointer.ty))?,
        };
        let (volatile, after) = self.qualifiers(it.word(0)?, it.from(1))?;
        emit!(self, ty, "load{volatile} {ty}, {pointer}{after}")
    }

    pub(super) fn write_memory(&mut self, it: Instruction<'a>) -> Result<()> {
        let [pointer, value] = self.first(it)?;
        value.ty.bytes().and(self.pointee(&pointer.ty))?;
        let (volatile, after) = self.qualifiers(it.word(0)?, it.from(2))?;
        self.statement(format_args!("store{volatile} {value}, {pointer}{after}"))
    }

    pub(super) fn copy_memory(&mut self, it: Instruction<'a>) -> Result<()> {
        let [to, from] = self.first(it)?;
        let (size, mut rest) = match self.pointee(&to.ty)?.or(self.pointee(&from.ty)?) {
            _ if it.op == Op::CopyMemorySized => (self.value(it.word(2)?)?, it.from(3)),
            Some(pointee) => {
                (Value::number(&self.size_type(), pointee.bytes()?.into()), it.from(2))
            }
            None => return invalid("one of the pointers must have a type"),
        };
        if !matches!(size.ty.kind, Kind::Int(_)) {
            return invalid("the size is not an integer");
        }
        let target = access(&mut rest)?.unwrap_or_default();
        let source = access(&mut rest)?.unwrap_or(target);
        let aligned = |pointer: &Value, access: Access| {
            let text = format!("align {} {}", access.align.unwrap_or(1), pointer.text);
            Value::new(&pointer.ty, &text, Known::Nothing)
        };
        let volatile =
            Value::number(&Type::int(1), (target.is_volatile || source.is_volatile).into());
        let arguments = [aligned(&to, target), aligned(&from, source), size.clone(), volatile];
        self.intrinsic("memcpy", &[&to.ty, &from.ty, &size.ty], &Type::void(), &arguments).map(drop)
    }

    /// Makes a lazy value, with instructions at this place.
    pub(super) fn force(&mut self, value: Value) -> Result<Value> {
        let held = match value.as_lazy() {
            None => return Ok(value),
            Some(_) if self.is_global() => {
                return unsupported("a sampler or a builtin inside a constant");
            }
            Some(&Lazy::Sampler(bits)) => return self.sampler(bits),
            Some(Lazy::SampledImage(image, sampler)) => {
                return self.compose(&value.ty, vec![image.clone(), sampler.clone()]);
            }
            Some(_) if !matches!(value.ty.space(), Some(0 | GENERIC)) => {
                return unsupported("this use of the address of a builtin or a sampler");
            }
            Some(&Lazy::SamplerVariable(bits)) => self.sampler(bits)?,
            Some(Lazy::Builtin(which, lane)) => {
                let ty = self.builtin_type(*which)?;
                let whole = self.read_builtin(*which, None, &ty)?;
                let (slot, lane) = (self.spill(&whole)?, lane.clone().unwrap_or(Value::word(0)));
                let address =
                    emit!(self, &slot.ty, "getelementptr {}, {slot}, {lane}", ty.scalar())?;
                return self.cast_pointer(&address, &value.ty);
            }
        };
        self.spill(&held).and_then(|slot| self.cast_pointer(&slot, &value.ty))
    }
}
