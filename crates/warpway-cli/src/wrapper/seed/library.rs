//! Preloaded into rustc. It answers the call by which Rust's `std` seeds its hash maps with a
//! constant, and passes every other on.
#![no_std]

const SYS_GETRANDOM: i64 = 318;
/// Nothing that wants a secret passes this flag.
const GRND_INSECURE: u32 = 4;
const KEYS: [u8; 16] = *b"warpway hash key";

#[link(name = "c")]
unsafe extern "C" {
    fn syscall(number: i64, ...) -> i64;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, flags: u32) -> isize {
    // SAFETY: the caller passes `length` bytes to write to.
    unsafe {
        if (length, flags) != (KEYS.len(), GRND_INSECURE) {
            return syscall(SYS_GETRANDOM, buffer, length, flags) as isize;
        }
        buffer.cast::<[u8; 16]>().write(KEYS);
    }
    length as isize
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
