//! A Rust library with a kernel that C could have written.

unsafe extern "C" {
    safe fn warpway_global_id(dimension: u32) -> usize;
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn mix(out: *mut u64, seed: u32) {
    let item = warpway_global_id(0);
    let sum = (0..=item as u64).map(|n| n * u64::from(seed)).sum();
    unsafe { out.add(item).write(sum) };
}
