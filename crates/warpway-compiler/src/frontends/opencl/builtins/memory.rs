//! Loading, storing and shuffling vectors, and copies by a whole group.

use super::conversions::{Rounding, split_rounding, to_float};
use super::groups::Group;
use crate::frontends::opencl::body::{Body, Operand, Val};
use crate::frontends::opencl::types::Ty;

pub(super) fn call<'b>(body: &'b Body, name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    match (name, arguments) {
        ("shuffle", &[x, mask]) => Some(shuffle(x, None, mask)),
        ("shuffle2", &[x, y, mask]) => Some(shuffle(x, Some(y), mask)),
        ("async_work_group_copy", &[to, from, count, event]) => {
            copy(to, from, count, 1.like(count));
            Some(event)
        }
        ("async_work_group_strided_copy", &[to, from, count, stride, event]) => {
            copy(to, from, count, stride);
            Some(event)
        }
        ("wait_group_events", [_, _]) => Some(Group(body).barrier()),
        ("prefetch", [_, _]) => Some(body.nothing()),
        _ => access(name, arguments),
    }
}

fn shuffle<'b>(x: Val<'b>, y: Option<Val<'b>>, mask: Val<'b>) -> Val<'b> {
    let lanes = i128::from(x.ty.lanes.next_power_of_two());
    let pick = |choice: Val<'b>| {
        let lane = choice & (lanes - 1);
        y.map_or(x.lane(lane), |y| x.lane(lane).unless((choice & lanes).ne(0), y.lane(lane)))
    };
    x.body.vector(&mask.lanes().into_iter().map(pick).collect::<Vec<_>>())
}

/// Each item copies its share at once, and the wait is a barrier. The stride is in global memory.
fn copy<'b>(to: Val<'b>, from: Val<'b>, count: Val<'b>, stride: Val<'b>) {
    const LOCAL: Option<u32> = Some(3);
    let element = Ty { lanes: to.ty.lanes.next_power_of_two(), ..to.ty.pointee() };
    let group = Group(to.body);
    to.body.count(group.index(), count, |index| {
        let [to, from] = [to, from].map(|side| {
            side.pointing_to(element).at(if side.ty.space == LOCAL {
                index
            } else {
                index * stride
            })
        });
        to.store(from.load());
        index + group.len()
    });
}

/// `vloadN` and `vstoreN`, and their forms for halves.
fn access<'b>(name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    let (name, rounding) = split_rounding(name);
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let lanes: u32 = if stem == name { 1 } else { name[stem.len()..].parse().ok()? };
    let (form, data, offset, start) = match *arguments {
        [offset, start] => (stem.strip_prefix("vload")?, None, offset, start),
        [data, offset, start] => (stem.strip_prefix("vstore")?, Some(data), offset, start),
        _ => return None,
    };
    let fits = (1..=16).contains(&lanes) && data.is_none_or(|data| data.ty.lanes == lanes);
    let (element, stride) = match form {
        _ if !fits => return None,
        "" => (start.ty.scalar(), lanes),
        "_half" => (Ty::HALF, lanes),
        "a_half" => (Ty::HALF, lanes.next_power_of_two()),
        _ => return None,
    };
    let first = offset * i128::from(stride);
    let places = (0..lanes).map(|lane| start.pointing_to(element).at(first + i128::from(lane)));
    let Some(data) = data else {
        let load =
            |place: Val<'b>| if form.is_empty() { place.load() } else { place.load().promoted() };
        return Some(start.body.vector(&places.map(load).collect::<Vec<_>>()));
    };
    for (place, lane) in places.zip(data.lanes()) {
        let narrow = || to_float(lane, Ty::HALF, rounding.unwrap_or(Rounding::Nearest));
        place.store(if form.is_empty() || !lane.ty.is_float() { lane } else { narrow() });
    }
    Some(start.body.nothing())
}
