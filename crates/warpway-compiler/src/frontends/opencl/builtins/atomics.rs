//! Atomics and fences. Every scope is the device's, and every order but relaxed is sequentially
//! consistent, which is never weaker than what was asked.

use crate::frontends::opencl::body::{Body, Operand, Val};
use crate::frontends::opencl::types::{Kind, Ty};

pub(super) fn call<'b>(body: &'b Body, name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    let fence = |order| body.emit(Ty::VOID, format!("fence {order}"));
    match (name, arguments) {
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", [_]) => return Some(fence("acq_rel")),
        ("atomic_work_item_fence", &[_, order, _]) => {
            return Some(body.either(order.eq(0), |relaxed| {
                if relaxed { body.nothing() } else { fence("seq_cst") }
            }));
        }
        _ => {}
    }
    let name = name.strip_prefix("atomic_").or(name.strip_prefix("atom_"))?;
    let (&place, rest) = arguments.split_first().filter(|it| it.0.ty.space.is_some())?;
    if let Some(result) = legacy(name, place, rest) {
        return Some(result);
    }
    let (name, is_explicit) = name.strip_suffix("_explicit").map_or((name, false), |it| (it, true));
    let (values, orders) = match name {
        "load" | "flag_test_and_set" | "flag_clear" => (0, 1),
        "compare_exchange_strong" | "compare_exchange_weak" => (2, 2),
        _ => (1, 1),
    };
    let (values, rest) = rest.split_at_checked(values)?;
    let operate = |order| modern(name, place, values, order);
    if !is_explicit {
        return operate("seq_cst");
    }
    let is_relaxed = rest.get(..orders)?.iter().map(|it| it.eq(0)).reduce(|a, b| a & b)?;
    let is_known = std::cell::Cell::new(true);
    let result = body.either(is_relaxed, |is_relaxed| {
        let result = operate(if is_relaxed { "monotonic" } else { "seq_cst" });
        is_known.set(result.is_some());
        result.unwrap_or(place)
    });
    is_known.get().then_some(result)
}

/// The functions of OpenCL 1.x, which order nothing.
fn legacy<'b>(name: &str, place: Val<'b>, values: &[Val<'b>]) -> Option<Val<'b>> {
    const ORDER: &str = "monotonic";
    let one = || 1.like(place.body.number(place.ty.pointee(), 0));
    match (name, values) {
        ("inc", []) => update("add", place, one(), ORDER),
        ("dec", []) => update("sub", place, one(), ORDER),
        ("cmpxchg", &[expected, new]) => Some(compare_exchange(place, expected, new, ORDER).0),
        (_, &[value]) => update(name, place, value, ORDER),
        _ => None,
    }
}

fn modern<'b>(name: &str, place: Val<'b>, values: &[Val<'b>], order: &str) -> Option<Val<'b>> {
    let (body, ty, align) = (place.body, place.ty.pointee(), place.align());
    let word = Ty::new(Kind::Unsigned, ty.bits);
    let store = |value: Val<'b>| {
        let bits = value.seen_as(Kind::Unsigned);
        body.emit(Ty::VOID, format!("store atomic {bits}, {place} {order}, align {align}"))
    };
    Some(match (name, values) {
        ("init" | "store", &[value]) => store(value),
        ("flag_clear", []) => store(body.number(ty, 0)),
        ("flag_test_and_set", []) => update("xchg", place, body.number(ty, 1), order)?.ne(0),
        ("load", []) => {
            let bits =
                body.emit(word, format!("load atomic {word}, {place} {order}, align {align}"));
            bits.seen_as(ty.kind)
        }
        ("exchange", &[value]) => update("xchg", place, value, order)?,
        (_, &[expected, new]) => {
            let expected = expected.pointing_to(ty);
            let (found, was_expected) = compare_exchange(place, expected.load(), new, order);
            body.either(
                was_expected,
                |same| if same { body.nothing() } else { expected.store(found) },
            );
            was_expected
        }
        (_, &[value]) => update(name.strip_prefix("fetch_")?, place, value, order)?,
        _ => return None,
    })
}

fn update<'b>(operation: &str, place: Val<'b>, value: Val<'b>, order: &str) -> Option<Val<'b>> {
    let (kind, align) = (place.ty.kind, place.align());
    let (prefix, operand) = match (operation, kind) {
        ("xchg", _) => ("", value.seen_as(Kind::Unsigned)),
        ("add" | "sub" | "min" | "max", Kind::Float) => ("f", value),
        ("min" | "max", Kind::Unsigned) => ("u", value),
        ("add" | "sub" | "min" | "max" | "and" | "or" | "xor", _) => ("", value),
        _ => return None,
    };
    let text = format!("atomicrmw {prefix}{operation} {place}, {operand} {order}, align {align}");
    Some(place.body.emit(operand.ty, text).seen_as(kind))
}

/// What was found, and whether it was what was expected.
fn compare_exchange<'b>(
    place: Val<'b>,
    expected: Val<'b>,
    new: Val<'b>,
    order: &str,
) -> (Val<'b>, Val<'b>) {
    let (body, [old, new]) = (place.body, [expected, new].map(|it| it.seen_as(Kind::Unsigned)));
    let text = format!("cmpxchg {place}, {old}, {new} {order} {order}, align {}", place.align());
    let pair = body.emit(old.ty, text);
    let found = body.emit(old.ty, format!("extractvalue {{ {}, i1 }} {pair:#}, 0", old.ty));
    (found.seen_as(expected.ty.kind), found.eq(old))
}
