//! Has a check that a launch can make ahead, and a panic that the host formats. The samples beside
//! this were made from it.

unsafe extern "C" {
    safe fn warpway_global_id(dimension: u32) -> usize;
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn k(start: *mut i32, len: usize) {
    let values = unsafe { std::slice::from_raw_parts_mut(start, len) };
    let value = &mut values[warpway_global_id(0)];
    assert!(*value >= 0, "{value:+04} is negative");
    *value /= 2;
}
