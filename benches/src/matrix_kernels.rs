//! Products and the transpose of square matrices.

use warpway::{
    Buffer, Device, Grid, Group, Shared, Slot, Tile, global_id, group_id, kernel, local_id,
};

use crate::kernels::{Outcome, TILE};

/// An item of [`blocked`] has a square of so many results a side, and its group one of [`SPAN`].
pub const OWN: usize = 4;
pub const SPAN: usize = OWN * TILE;

#[kernel(group = [TILE, TILE])]
fn blocked(
    group: &mut Group,
    a: &[f32],
    b: &[f32],
    mut c: Tile<f32>,
    n: usize,
    mut left: Shared<[f32; SPAN * TILE]>,
    mut right: Shared<[f32; TILE * SPAN]>,
) {
    let ([across, down, _], [x, y, _]) = (group_id(), local_id());
    let mut sums = [[0.0f32; OWN]; OWN];
    for start in (0..n).step_by(TILE) {
        group.write(|writing| {
            for (at, slot) in left.slots(writing) {
                *slot = a[(down * SPAN + at / TILE) * n + start + at % TILE];
            }
            for (at, slot) in right.slots(writing) {
                *slot = b[(start + at / SPAN) * n + across * SPAN + at % SPAN];
            }
        });
        let (left, right) = (left.read(group), right.read(group));
        for k in 0..TILE {
            for (row, sums) in sums.iter_mut().enumerate() {
                for (column, sum) in sums.iter_mut().enumerate() {
                    *sum = left[(y * OWN + row) * TILE + k]
                        .mul_add(right[k * SPAN + x * OWN + column], *sum);
                }
            }
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        sums.into_iter().enumerate().for_each(|(column, sum)| c.set([column, row], sum));
    }
}

/// The product as it is written for a GPU: blocks in shared memory, and sums in registers.
pub fn blocked_product(
    device: &Device,
    n: usize,
    ins: &[Buffer<f32>],
    outs: &mut [Buffer<f32>],
) -> Outcome {
    blocked(
        device,
        Grid::groups([n / SPAN; 2], [TILE; 2]),
        &ins[0],
        &ins[1],
        outs[0].tiles(n, [OWN; 2]),
        n,
    )
}

/// The columns of a panel, and the rows that an item of [`by_panels`] has of its column.
const PANEL: usize = 16;
const HEIGHT: usize = 6;

#[kernel]
fn by_panels(a: &[f32], panels: &[f32], mut c: Tile<f32>, n: usize) {
    let [x, y, _] = global_id();
    let panel = &panels.as_chunks::<PANEL>().0[x / PANEL * n..][..n];
    let rows: [_; HEIGHT] = std::array::from_fn(|row| &a[(y * HEIGHT + row).min(n - 1) * n..][..n]);
    let mut sums = [0.0f32; HEIGHT];
    for (k, values) in panel.iter().enumerate() {
        for (sum, row) in sums.iter_mut().zip(rows) {
            *sum = row[k].mul_add(values[x % PANEL], *sum);
        }
    }
    sums.into_iter().enumerate().for_each(|(row, sum)| c.set([0, row], sum));
}

/// The product without shared memory. The second output gets the right factor, in panels of 16 columns.
pub fn panel_product(
    device: &Device,
    n: usize,
    ins: &[Buffer<f32>],
    outs: &mut [Buffer<f32>],
) -> Outcome {
    let [c, panels] = outs else { unreachable!() };
    device.tabulate_2d(panels, [PANEL * n, n / PANEL], &ins[1], move |[at, panel], b| {
        b[at / PANEL * n + panel * PANEL + at % PANEL]
    })?;
    by_panels(device, [n, n.div_ceil(HEIGHT)], &ins[0], &*panels, c.tiles(n, [1, HEIGHT]), n)
}

#[kernel(group = [TILE, TILE])]
fn turn_tiles(
    group: &mut Group,
    matrix: &[f32],
    mut out: Slot<f32>,
    n: usize,
    mut tile: Shared<[f32; TILE * TILE]>,
) {
    let ([across, down, _], [x, y, _]) = (group_id(), local_id());
    group.write(|writing| *tile.slot(writing) = matrix[(across * TILE + y) * n + down * TILE + x]);
    out.set(tile.read(group)[x * TILE + y]);
}

pub fn transpose(
    device: &Device,
    n: usize,
    ins: &[Buffer<f32>],
    outs: &mut [Buffer<f32>],
) -> Outcome {
    turn_tiles(device, Grid::groups([n / TILE; 2], [TILE; 2]), &ins[0], outs[0].rows(n), n)
}
