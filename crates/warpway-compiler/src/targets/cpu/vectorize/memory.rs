//! Loads and stores for all lanes at once. A lane that does not run touches nothing.

use warpway_llvm::{Attribute, Builder, Opcode, Place, Type, TypeKind, Value};

use super::shapes::{Plan, Shape, UNIFORM};
use super::widen::Widener;
use crate::analysis::addresses::accessed;
use crate::ir::Arithmetic;

/// How the lanes' addresses lie.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pattern {
    Same,
    Contiguous,
    Backwards,
    Scattered,
}

/// The type that a load or store moves.
pub(super) fn moved(access: Value<'_>) -> Type<'_> {
    if access.is(Opcode::Load) { access.ty() } else { access.operand(0).ty() }
}

/// Whether a vector of these lies in memory as an array does.
pub(in crate::targets::cpu) fn is_packed(ty: Type<'_>) -> bool {
    matches!(
        ty.kind(),
        TypeKind::Int(8 | 16 | 32 | 64) | TypeKind::Float(16 | 32 | 64) | TypeKind::Pointer(0)
    )
}

impl<'m> Plan<'m> {
    pub(super) fn pattern(&self, access: Value<'m>) -> Pattern {
        let (shape, ty) = (self.shape(accessed(access).expect("it is an access")), moved(access));
        let size = is_packed(ty).then(|| self.layout.size(ty) as i64);
        match shape {
            UNIFORM if self.interleaved.slot_of(access).is_some() => Pattern::Contiguous,
            _ if self.interleaved.slot_of(access).is_some() => Pattern::Scattered,
            UNIFORM => Pattern::Same,
            Shape::Linear(stride) if Some(stride) == size => Pattern::Contiguous,
            Shape::Linear(stride) if Some(stride.wrapping_neg()) == size => Pattern::Backwards,
            _ => Pattern::Scattered,
        }
    }
}

impl<'m> Widener<'_, 'm> {
    /// The lowest address of contiguous lanes, or else a vector of all addresses.
    fn addresses(&self, access: Value<'m>, pattern: Pattern) -> Value<'m> {
        let (address, word) = (accessed(access).expect("it is an access"), self.module.int(64));
        let (builder, size) = (&self.builder, self.plan.layout.size(moved(access)));
        let Some(slot) = self.plan.interleaved.slot_of(access).map(|slot| self.scalar(slot)) else {
            return match pattern {
                Pattern::Scattered => self.vector(address),
                Pattern::Backwards => {
                    self.in_lane(address, self.module.i64((self.lanes - 1).into()))
                }
                _ => self.scalar(address),
            };
        };
        // An element of the slot is followed by the same element of the other lanes.
        let (start, lanes) =
            (builder.cast(Opcode::PtrToInt, slot, word), word.constant(self.lanes.into()));
        let offset = |at, ty, start, lanes| {
            builder.mul(builder.sub(builder.cast(Opcode::PtrToInt, at, ty), start), lanes)
        };
        builder.offset_by(
            slot,
            match pattern {
                Pattern::Scattered => {
                    let (addresses, ty) = (self.vector(address), self.wide(word));
                    let rows = offset(addresses, ty, self.splat(start), self.splat(lanes));
                    builder.add(rows, self.steps(word, size as i64))
                }
                _ => offset(self.scalar(address), word, start, lanes),
            },
        )
    }

    fn turned(&self, vector: Value<'m>, pattern: Pattern) -> Value<'m> {
        match pattern {
            Pattern::Backwards => {
                self.builder.shuffle(vector, vector, &(0..self.lanes).rev().collect::<Vec<_>>())
            }
            _ => vector,
        }
    }

    /// Calls one of `llvm.masked.*`. `arguments` lacks the alignment, which LLVM 21 takes after the
    /// address and LLVM 22 as its attribute.
    fn masked(
        &self,
        name: &str,
        ty: Type<'m>,
        mut arguments: Vec<Value<'m>>,
        align: u32,
    ) -> Value<'m> {
        let at = usize::from(name == "store" || name == "scatter");
        let function =
            self.module.intrinsic(&format!("llvm.masked.{name}"), &[ty, arguments[at].ty()]);
        if function.parameters().len() > arguments.len() {
            arguments.insert(at + 1, self.module.i32(align));
        }
        let call = self.builder.call(function, &arguments);
        call.add_attribute(Place::Parameter(at as u32), Attribute::Number("align", align.into()));
        call
    }

    /// Addresses with a harmless one in each lane that does not run, so that no lane needs a branch.
    fn diverted(&self, access: Value<'m>) -> Value<'m> {
        let addresses = self.addresses(access, Pattern::Scattered);
        let Some(mask) = self.mask else { return addresses };
        let spare = Builder::at_start(self.function).alloca(moved(access), access.align());
        self.builder.select(mask, addresses, self.splat(spare))
    }

    pub(super) fn load(&mut self, load: Value<'m>) -> Value<'m> {
        let (pattern, ty, align) = (self.plan.pattern(load), self.wide(load.ty()), load.align());
        if let Some(field) = self.plan.field(load) {
            return self.load_field(load, field);
        } else if let Some(address) = self.strided(load).filter(|_| pattern == Pattern::Scattered) {
            let one = |lane| self.builder.load(load.ty(), address(lane), align);
            return self.builder.compose(ty, (0..self.lanes).map(one));
        }
        match pattern {
            // The address was found to be uniform after the load had been found to vary.
            Pattern::Same => {
                self.splat(self.builder.load(load.ty(), self.addresses(load, pattern), align))
            }
            Pattern::Scattered if is_packed(load.ty()) => {
                let all = self.splat(self.module.bool(true));
                self.masked("gather", ty, vec![self.diverted(load), all, ty.poison()], align)
            }
            Pattern::Scattered => {
                let addresses = self.diverted(load);
                let one = |lane| {
                    self.builder.load(load.ty(), self.builder.extract(addresses, lane), align)
                };
                self.builder.compose(ty, (0..self.lanes).map(one))
            }
            _ => {
                let address = self.addresses(load, pattern);
                let value =
                    match self.mask.filter(|_| self.plan.interleaved.slot_of(load).is_none()) {
                        Some(mask) => self.masked(
                            "load",
                            ty,
                            vec![address, self.turned(mask, pattern), ty.zero()],
                            align,
                        ),
                        None => self.builder.load(ty, address, align),
                    };
                self.turned(value, pattern)
            }
        }
    }

    /// Each lane's address, if all lanes run and need no vector to compute it.
    fn strided(&self, access: Value<'m>) -> Option<impl Fn(u32) -> Value<'m>> {
        let address = accessed(access)
            .filter(|&it| self.mask.is_none() && self.plan.shape(it) != Shape::Varying)?;
        let lane = move |lane: u32| self.in_lane(address, self.module.i64(lane.into()));
        self.plan.interleaved.slot_of(access).is_none().then_some(lane)
    }

    pub(super) fn store(&mut self, store: Value<'m>) {
        let (pattern, value, align) = (self.plan.pattern(store), store.operand(0), store.align());
        match pattern {
            Pattern::Same => {
                // As if the items ran in order.
                let word = self.module.int(64);
                let last = self.mask.map_or(word.constant((self.lanes - 1).into()), |mask| {
                    let bits = self.builder.resize(self.mask_bits(mask), word, false);
                    let above = self.builder.intrinsic("ctlz", &[bits, self.module.bool(false)]);
                    self.builder.sub(word.constant(63), above)
                });
                let value = self.in_lane(value, last);
                self.builder.store(value, self.addresses(store, pattern), align);
            }
            Pattern::Scattered => {
                let (strided, addresses) = (self.strided(store), self.diverted(store));
                for lane in 0..self.lanes {
                    let address = strided
                        .as_ref()
                        .map_or_else(|| self.builder.extract(addresses, lane), |it| it(lane));
                    let value = self.in_lane(value, self.module.i64(lane.into()));
                    self.builder.store(value, address, align);
                }
            }
            _ => {
                let (address, vector) =
                    (self.addresses(store, pattern), self.turned(self.vector(value), pattern));
                match self.mask {
                    None => _ = self.builder.store(vector, address, align),
                    Some(mask) if self.plan.interleaved.slot_of(store).is_some() => {
                        let old = self.builder.load(vector.ty(), address, align);
                        self.builder.store(self.builder.select(mask, vector, old), address, align);
                    }
                    Some(mask) => {
                        self.store_some(vector, address, self.turned(mask, pattern), align)
                    }
                }
            }
        }
    }

    /// A masked store is slow, on AMD's processors very, and mostly all lanes run.
    fn store_some(&mut self, vector: Value<'m>, address: Value<'m>, mask: Value<'m>, align: u32) {
        let [all, some, done] =
            ["store.all", "store.some", "stored"].map(|name| self.function.add_block(name));
        let bits = self.mask_bits(mask);
        let is_full = self.builder.equal(bits, bits.ty().constant(u64::MAX));
        let branch = self.builder.branch(is_full, all, some);
        self.builder = Builder::at_end(all).located_at(branch);
        self.builder.store(vector, address, align);
        self.builder.jump(done);
        self.builder = Builder::at_end(some).located_at(branch);
        self.masked("store", vector.ty(), vec![vector, address, mask], align);
        self.builder.jump(done);
        self.builder = Builder::at_end(done).located_at(branch);
    }
}
