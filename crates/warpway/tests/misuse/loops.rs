use std::cell::Cell;

use warpway::prelude::*;

fn share_a_cell(total: &Cell<u32>) {
    (0..4).into_par_iter().for_each(|x| total.set(x));
}

fn use_what_only_rayon_has(values: &[u32]) {
    values.par_iter().intersperse(&0).count();
}

fn main() {}
