//! What `std`'s locks ask of the host's threads. An item never unwinds, and a lock on its stack or
//! heap is its own, so nothing is ever panicking, there is nobody to wake, and a wait never ends.

use warpway_llvm::{Module, Value};

use crate::frontends::rust::rust_std;
use crate::ir::{self, fault_instead};

/// The system call on x86-64 and on AArch64. Under the other's number, neither has one that starts with an address.
const SYS_FUTEX: [u64; 2] = [202, 98];
const DEADLOCK: &str = "deadlock: waited for a lock or signal that cannot come";
/// The bits of a futex operation that are not flags.
const OPERATION: u64 = 0x7f;
const WAIT: u64 = 0;
const WAKE: u64 = 1;
const WAIT_BITSET: u64 = 9;

pub(super) fn replace_threads(module: &Module) {
    let is_count = |it: &Value<'_>| {
        it.name().contains("PANIC_COUNT") && ir::path_of(*it) == rust_std::PANIC_COUNT
    };
    for count in module.variables().into_iter().filter(is_count) {
        count.replace_uses(module.add_constant(&ir::own_name("no_panics"), module.i64(0), 8));
    }
    let calls_of = |name| super::plain_calls(module, name);
    for call in calls_of("syscall") {
        let argument = |at: usize| call.arguments().get(at).copied();
        let is_futex =
            argument(0).and_then(Value::as_u64).is_some_and(|it| SYS_FUTEX.contains(&it))
                && argument(1).is_some_and(|it| it.ty().is_pointer())
                && call.ty() == module.int(64);
        match argument(2).and_then(Value::as_u64).filter(|_| is_futex).map(|it| it & OPERATION) {
            Some(WAKE) => call.replace_with(module.i64(0)),
            Some(WAIT | WAIT_BITSET) => fault_instead(call, DEADLOCK, &[]),
            _ => {}
        }
    }
    // The same on Windows.
    ["WakeByAddressSingle", "WakeByAddressAll"]
        .into_iter()
        .flat_map(calls_of)
        .for_each(Value::erase);
    calls_of("WaitOnAddress").into_iter().for_each(|call| fault_instead(call, DEADLOCK, &[]));
}
