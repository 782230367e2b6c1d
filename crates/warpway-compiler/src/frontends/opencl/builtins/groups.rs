//! Where a work item is, and what it does together with its group or its subgroup.

use warpway_device::abi::GROUP_LIMIT;
use warpway_device::subgroup;

use crate::frontends::opencl::body::{Body, Operand, Val, lanewise};
use crate::frontends::opencl::types::{Kind, Ty};
use crate::ir::{self, Builtin};

const LANES: i128 = subgroup::SIZE as i128;

#[derive(Clone, Copy)]
pub(super) struct Group<'b>(pub(super) &'b Body);

impl<'b> Group<'b> {
    fn ask(self, what: Builtin, dimension: Val<'b>) -> Val<'b> {
        self.0.call(Ty::SIZE, what.symbol(), &[dimension.to(Ty::UINT)], "")
    }

    fn all(self, what: Builtin) -> [Val<'b>; 3] {
        [0, 1, 2].map(|dimension| self.ask(what, self.0.number(Ty::UINT, dimension)))
    }

    fn grid(self) -> [Val<'b>; 3] {
        let (size, count) = (self.all(Builtin::GroupSize), self.all(Builtin::GroupCount));
        [0, 1, 2].map(|at| size[at] * count[at])
    }

    /// The item's number in its group.
    pub(super) fn index(self) -> Val<'b> {
        linear(&self.all(Builtin::LocalId), self.all(Builtin::GroupSize))
    }

    pub(super) fn len(self) -> Val<'b> {
        let [x, y, z] = self.all(Builtin::GroupSize);
        x * y * z
    }

    fn lane(self) -> Val<'b> {
        self.index().to(Ty::UINT) % LANES
    }

    fn lanes(self) -> Val<'b> {
        (self.len() - self.index() / LANES * LANES).min(LANES).to(Ty::UINT)
    }

    pub(super) fn barrier(self) -> Val<'b> {
        self.0.call(Ty::VOID, Builtin::Barrier.symbol(), &[], "")
    }

    fn ballot(self, vote: Val<'b>) -> Val<'b> {
        self.0.call(Ty::UINT, Builtin::Ballot.symbol(), &[vote.to(Ty::UINT)], "")
    }

    /// Room for a number of `ty` from each item.
    fn scratch(self, ty: Ty) -> Val<'b> {
        self.0.include(include_str!("scratch.ll"));
        let bytes = i128::from(GROUP_LIMIT) * i128::from(ty.bits / 8);
        self.0.emit(ty.pointer(), format!("call ptr @{}(i64 {bytes})", ir::own_name("scratch")))
    }
}

fn linear<'b>(position: &[Val<'b>], extent: [Val<'b>; 3]) -> Val<'b> {
    let origin = 0.like(extent[0]);
    position.iter().zip(extent).rev().fold(origin, |outer, (&at, extent)| outer * extent + at)
}

pub(super) fn call<'b>(body: &'b Body, name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    if let Some(name) = name.strip_prefix("get_") {
        position(Group(body), name, arguments)
    } else if let Some(name) = name.strip_prefix("sub_group_") {
        in_subgroup(Group(body), name, arguments)
    } else {
        let name = name.strip_prefix("work_group_").or((name == "barrier").then_some(name))?;
        in_group(Group(body), name, arguments)
    }
}

fn position<'b>(group: Group<'b>, name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    Some(match (name, arguments) {
        ("global_id", &[at]) => group.ask(Builtin::GlobalId, at),
        ("local_id", &[at]) => group.ask(Builtin::LocalId, at),
        ("group_id", &[at]) => group.ask(Builtin::GroupId, at),
        ("local_size" | "enqueued_local_size", &[at]) => group.ask(Builtin::GroupSize, at),
        ("num_groups", &[at]) => group.ask(Builtin::GroupCount, at),
        ("global_size", &[at]) => {
            group.ask(Builtin::GroupSize, at) * group.ask(Builtin::GroupCount, at)
        }
        ("global_offset", [_]) => group.0.number(Ty::SIZE, 0),
        ("global_linear_id", []) => linear(&group.all(Builtin::GlobalId), group.grid()),
        ("local_linear_id", []) => group.index(),
        // A grid has no other dimensions than its extents show.
        ("work_dim", []) => {
            let [_, y, z] = group.grid();
            group.0.number(Ty::UINT, 1).unless(y.gt(1), 2).unless(z.gt(1), 3)
        }
        ("sub_group_local_id", []) => group.lane(),
        ("sub_group_id", []) => group.index().to(Ty::UINT) / LANES,
        ("sub_group_size", []) => group.lanes(),
        ("max_sub_group_size", []) => group.len().min(LANES).to(Ty::UINT),
        ("num_sub_groups" | "enqueued_num_sub_groups", []) => {
            (group.len().to(Ty::UINT) + (LANES - 1)) / LANES
        }
        _ => return None,
    })
}

/// A reduction or a scan.
struct Fold<'a> {
    form: &'a str,
    operation: &'a str,
}

impl<'a> Fold<'a> {
    fn named(name: &'a str, ty: Ty) -> Option<Fold<'a>> {
        let (form, operation) = name.rsplit_once('_')?;
        let is_known = ["reduce", "scan_inclusive", "scan_exclusive"].contains(&form)
            && ["add", "min", "max"].contains(&operation)
            && (ty.is_float() || ty.is_integer());
        is_known.then_some(Fold { form, operation })
    }

    fn combine<'b>(&self, a: Val<'b>, b: Val<'b>) -> Val<'b> {
        match self.operation {
            "add" => a + b,
            "min" => a.min(b),
            _ => a.max(b),
        }
    }

    /// The result for item `index` of `count`, where `of` gives any item's inclusive scan.
    fn finish<'b>(
        &self,
        index: Val<'b>,
        count: Val<'b>,
        of: impl Fn(Val<'b>) -> Val<'b>,
    ) -> Val<'b> {
        let before = match self.form {
            "reduce" => return of(count - 1),
            "scan_inclusive" => return of(index),
            _ => of(index.max(1) - 1),
        };
        let neutral = match (self.operation, before.ty.is_float()) {
            ("add", _) => 0.like(before),
            ("min", true) => f64::INFINITY.like(before),
            (_, true) => f64::NEG_INFINITY.like(before),
            ("min", false) => before.ty.range().1.like(before),
            (_, false) => before.ty.range().0.like(before),
        };
        before.unless(index.eq(0), neutral)
    }
}

fn in_group<'b>(group: Group<'b>, name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    let (&x, rest) = arguments.split_first().filter(|it| it.0.ty == it.0.ty.scalar())?;
    let vote = |fold| in_group(group, fold, &[x.ne(0).to(Ty::INT)]);
    let (index, scratch) = match (name, rest) {
        ("barrier", [] | [_]) => return Some(group.barrier()),
        ("all", []) => return vote("reduce_min"),
        ("any", []) => return vote("reduce_max"),
        _ => (group.index(), group.scratch(x.ty)),
    };
    scratch.at(index).store(x);
    group.barrier();
    let result = if name == "broadcast" && (1..=3).contains(&rest.len()) {
        scratch.at(linear(rest, group.all(Builtin::GroupSize)).min(group.len() - 1)).load()
    } else {
        let fold = Fold::named(name, x.ty).filter(|_| rest.is_empty())?;
        group.0.count(1.like(index), group.len(), |distance| {
            let (own, is_first) = (scratch.at(index).load(), index.lt(distance));
            let earlier = scratch.at((index - distance).unless(is_first, index)).load();
            group.barrier();
            scratch.at(index).store(fold.combine(earlier, own).unless(is_first, own));
            group.barrier();
            distance * 2
        });
        fold.finish(index, group.len(), |item| scratch.at(item).load())
    };
    group.barrier();
    Some(result)
}

fn in_subgroup<'b>(group: Group<'b>, name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    let (body, lane) = (group.0, group.lane());
    let from = |x: Val<'b>, lane: Val<'b>| lanewise(&[x], |part| Some(shuffle(part[0], lane)));
    Some(match (name, arguments) {
        ("barrier", [_] | [_, _]) => {
            body.emit(Ty::VOID, "fence release".into());
            group.ballot(lane);
            body.emit(Ty::VOID, "fence acquire".into())
        }
        ("all", &[x]) => group.ballot(x.eq(0)).eq(0).to(Ty::INT),
        ("any", &[x]) => group.ballot(x.ne(0)).ne(0).to(Ty::INT),
        ("ballot", &[x]) => {
            let none = 0.like(lane);
            body.vector(&[group.ballot(x.ne(0)), none, none, none])
        }
        ("broadcast" | "shuffle", &[x, other]) => from(x, other)?,
        ("shuffle_xor", &[x, mask]) => from(x, lane ^ mask)?,
        ("shuffle_up", &[x, distance]) => from(x, lane - distance)?,
        ("shuffle_down", &[x, distance]) => from(x, lane + distance)?,
        (_, &[x]) if x.ty.lanes == 1 => {
            let fold = Fold::named(name, x.ty)?;
            let scanned = (0..LANES.ilog2()).fold(x, |own, round| {
                let earlier = shuffle(own, lane - (1 << round));
                fold.combine(earlier, own).unless(lane.lt(1 << round), own)
            });
            fold.finish(lane, group.lanes(), |other| shuffle(scanned, other))
        }
        _ => return None,
    })
}

/// The scalar `x` of another lane, which comes a word at a time.
fn shuffle<'b>(x: Val<'b>, lane: Val<'b>) -> Val<'b> {
    let (bits, lane) = (x.seen_as(Kind::Unsigned), lane.to(Ty::UINT).min(LANES));
    let word = |part: Val<'b>| {
        x.body.call(Ty::UINT, Builtin::Shuffle.symbol(), &[part.to(Ty::UINT), lane], "").to(bits.ty)
    };
    let whole = if x.ty.bits == 64 { word(bits >> 32) << 32 | word(bits) } else { word(bits) };
    whole.seen_as(x.ty.kind)
}
