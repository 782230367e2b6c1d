use warpway::{Buffer, Device, Group, Shared, kernel};

#[kernel]
fn reads_while_writing(group: &mut Group, mut a: Shared<[u32; 8]>, b: Shared<[u32; 8]>) {
    let held = b.read(group);
    group.write(|writing| *a.slot(writing) = held[0]);
}

#[kernel]
fn keeps_its_slot(group: &mut Group, mut a: Shared<[u32; 8]>) {
    *group.write(|writing| a.slot(writing)) = 1;
}

fn reads_its_output(device: &Device, mut xs: Buffer<u32>) {
    let _ = device.tabulate(&mut xs, &xs, |i, xs| xs[i]);
}

fn main() {}
