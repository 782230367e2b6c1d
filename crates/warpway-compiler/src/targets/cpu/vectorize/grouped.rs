//! Loads the fields of neighbouring structs as whole vectors, and picks each field's lanes from those.
//!
//! ```text
//! before:  %x = load float, ptr %point            after:  %all = load <16 x float>, ptr %point
//!          %y = load float, ptr %point.4                  %x = shufflevector %all, <0, 2, .., 14>
//!                                                         %y = shufflevector %all, <1, 3, .., 15>
//! ```
//!
//! Each field makes the same wide load, and LLVM merges those that no store comes between. It reaches from the first
//! byte that the first lane loads in this block to the last byte of the last lane, and has no gap as long as a page.

use warpway_llvm::{Opcode, Value};

use super::agreed_rounds::asked_of_all;
use super::divergence::Lanes;
use super::memory::is_packed;
use super::shapes::Plan;
use super::widen::Widener;
use crate::analysis::addresses::split;
use crate::analysis::effects::is_opaque;
use crate::ir::OptionalPath;

/// The most fields of a struct.
const FIELDS: i64 = 8;

/// Where a load lies among its neighbours, counted in its own type.
pub(super) struct Field {
    /// The fields from one lane to the next.
    pub(super) stride: u32,
    /// Those before this one that are loaded, and those from the first that is loaded to the last.
    place: u32,
    span: u32,
}

impl<'m> Plan<'m> {
    /// `None` unless all lanes run, and at least half of the struct is loaded.
    pub(super) fn field(&self, load: Value<'m>) -> Option<Field> {
        let is_plain = load.is(Opcode::Load)
            && is_packed(load.ty())
            && self.interleaved.slot_of(load).is_none();
        (is_plain && self.divergence.lanes[self.graph.numbers[&load.block()]] == Lanes::All)
            .then_some(())?;
        let (size, (base, own)) =
            (self.layout.size(load.ty()) as i64, split(&self.layout, load.operand(0)));
        let stride = self
            .stride_of(load.operand(0))
            .filter(|&it| it % size == 0 && (2..=FIELDS).contains(&(it / size)))?
            / size;
        let code = load.block().instructions();
        (!code.iter().any(|&it| is_opaque(it) && asked_of_all(it).is_none())).then_some(())?;
        let offset = |it: &Value<'m>| {
            let (other, offset) = (it.is(Opcode::Load) && it.ty() == load.ty())
                .then(|| split(&self.layout, it.operand(0)))?;
            let distance =
                offset.checked_sub(own).filter(|it| other == base && it % size == 0)? / size;
            // Structs are taken to start at the base.
            (offset.div_euclid(stride * size) == own.div_euclid(stride * size)).then_some(distance)
        };
        let mut fields = Vec::from_iter(code.iter().filter_map(offset));
        fields.sort_unstable();
        fields.dedup();
        let (first, last) = (fields[0], fields[fields.len() - 1]);
        (2 * fields.len() as i64 >= stride).then_some(Field {
            stride: stride as u32,
            place: -first as u32,
            span: (last - first + 1) as u32,
        })
    }
}

impl<'m> Widener<'_, 'm> {
    pub(super) fn load_field(
        &self,
        load: Value<'m>,
        Field { stride, place, span }: Field,
    ) -> Value<'m> {
        let back = u64::from(place) * self.plan.layout.size(load.ty());
        let start = self.builder.offset(self.scalar(load.operand(0)), back.wrapping_neg());
        let all = self.builder.load(load.ty().vector((self.lanes - 1) * stride + span), start, 1);
        OptionalPath::GroupedLoads.note(self.module);
        self.builder.shuffle(
            all,
            all,
            &Vec::from_iter((0..self.lanes).map(|lane| lane * stride + place)),
        )
    }
}
