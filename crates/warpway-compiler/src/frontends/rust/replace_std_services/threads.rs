//! What `std`'s locks ask of the host's threads. An item never unwinds, and a lock on its stack or
//! heap is its own, so nothing is ever panicking, there is nobody to wake, and a wait never ends.

use warpway_llvm::{Module, Value};

use crate::frontends::rust::rust_std;
use crate::ir::{self, fault_instead};

const SYS_FUTEX: u64 = 202;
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
    let syscall = module.function("syscall").filter(|it| it.is_declaration());
    for call in syscall.map(Value::calls).unwrap_or_default() {
        let argument = |at: usize| call.arguments().get(at)?.as_u64();
        match (argument(0), argument(2).map(|it| it & OPERATION)) {
            _ if call.next().is_none() || call.ty() != module.int(64) => {}
            (Some(SYS_FUTEX), Some(WAKE)) => call.replace_with(module.i64(0)),
            (Some(SYS_FUTEX), Some(WAIT | WAIT_BITSET)) => {
                fault_instead(call, "deadlock: waited for a lock or signal that cannot come", &[]);
            }
            _ => {}
        }
    }
}
