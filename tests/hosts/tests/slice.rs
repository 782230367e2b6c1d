//! Of the corpus, what depends most on the host: crates with code for each processor, wide integers, panics, and `std`.
//! Then what a loop borrows, which is read from debug information.

use std::collections::HashMap;
use std::sync::Arc;

use corpus::{WORK_ITEMS, input};
use warpway::prelude::*;

#[cfg(target_arch = "aarch64")]
#[path = "../../kernels/tests/intrinsics/neon.rs"]
mod neon;

macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            kernels::compare_by(WORK_ITEMS, &input(), corpus::$name::run, |a, b| a == b);
        }
    )*};
}

cases!(crate_chacha20 crate_memchr crate_sha2 i128_div float_casts panic_formatted recursive_tree alloc_box_dyn);

#[test]
fn a_loop_borrows_enums_and_containers() {
    enum Shape {
        None,
        Boxed(Box<u32>),
        Named { name: Option<String>, sides: Arc<[u16]> },
    }
    let shape = |i: u32| match i % 4 {
        0 => Shape::None,
        1 => Shape::Boxed(Box::new(i)),
        _ => Shape::Named {
            name: (i % 4 == 2).then(|| "x".repeat(i as usize)),
            sides: [1, i as u16].into(),
        },
    };
    let (shapes, weights) = (Vec::from_iter((0..100).map(shape)), HashMap::from([(5u32, 1000u32)]));
    let measure = |shape: &Shape| match shape {
        Shape::None => 0,
        Shape::Boxed(number) => weights.get(number).copied().unwrap_or(**number),
        Shape::Named { name, sides } => {
            name.as_ref().map_or(0, |it| it.bytes().map(u32::from).sum()) + u32::from(sides[1])
        }
    };
    let found: Vec<_> = shapes.par_iter().map(measure).collect();
    assert_eq!(found, Vec::from_iter(shapes.iter().map(measure)));
}
