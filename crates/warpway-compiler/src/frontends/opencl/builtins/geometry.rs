//! The geometric functions. The `fast_` forms are the accurate ones.

use crate::frontends::opencl::body::{Body, Operand, Val};

pub(super) fn call<'b>(body: &'b Body, name: &str, arguments: &[Val<'b>]) -> Option<Val<'b>> {
    let ty = arguments.first()?.ty;
    (ty.is_float() && arguments.iter().all(|it| it.ty == ty)).then_some(())?;
    let lanes = |it: &Val<'b>| it.lanes().into_iter().map(Val::promoted).collect::<Vec<_>>();
    let points: Vec<_> = arguments.iter().map(lanes).collect();
    let result = match (name.strip_prefix("fast_").unwrap_or(name), &points[..]) {
        ("dot", [a, b]) => vec![dot(a, b)],
        ("cross", [a, b]) if (3..=4).contains(&a.len()) => {
            let area = |(i, j): (usize, usize)| a[i] * b[j] - a[j] * b[i];
            let last = a.get(3).map(|&w| 0.0.like(w));
            [(1, 2), (2, 0), (0, 1)].map(area).into_iter().chain(last).collect()
        }
        ("length", [point]) => vec![length(point)],
        ("distance", [a, b]) => {
            vec![length(&a.iter().zip(b).map(|(&a, &b)| a - b).collect::<Vec<_>>())]
        }
        ("normalize", [point]) => normalize(point),
        _ => return None,
    };
    Some(body.vector(&result.into_iter().map(|it| it.to(ty.scalar())).collect::<Vec<_>>()))
}

fn dot<'b>(a: &[Val<'b>], b: &[Val<'b>]) -> Val<'b> {
    a.iter().zip(b).skip(1).fold(a[0] * b[0], |sum, (&a, &b)| sum + a * b)
}

fn largest<'b>(point: &[Val<'b>]) -> Val<'b> {
    point[1..].iter().fold(point[0].fabs(), |largest, it| largest.max(it.fabs()))
}

/// The length of `point` times a power of two, with which its squares neither overflow nor vanish,
/// and that factor.
fn scaled_length<'b>(point: &[Val<'b>]) -> (Val<'b>, Val<'b>) {
    let largest = largest(point);
    let [limit, down, up] = if largest.ty.bits == 32 { [50, -70, 90] } else { [450, -600, 600] }
        .map(|exponent| 2f64.powi(exponent));
    let factor =
        1.0.like(largest).unless(largest.gt(limit), down).unless(largest.lt(1.0 / limit), up);
    let point: Vec<_> = point.iter().map(|&it| it * factor).collect();
    (dot(&point, &point).apply("sqrt", &[]), factor)
}

fn length<'b>(point: &[Val<'b>]) -> Val<'b> {
    let (length, factor) = scaled_length(point);
    length / factor
}

/// Beside an infinite lane the finite ones count as zero, and the origin stays where it is.
fn normalize<'b>(point: &[Val<'b>]) -> Vec<Val<'b>> {
    let is_far = largest(point).is_infinite();
    let bounded = |&it: &Val<'b>| {
        it.unless(is_far, (it * 0.0).unless(it.is_infinite(), 1.0.like(it).with_sign_of(it)))
    };
    let point: Vec<_> = point.iter().map(bounded).collect();
    let (length, factor) = scaled_length(&point);
    let length = length.unless(length.eq(0.0), 1.0);
    // In this order a small lane loses no bits on the way.
    point.into_iter().map(|it| it * factor.max(1.0) / length * factor.min(1.0)).collect()
}
