//! Does each atomic operation of 64 bits on its two halves, under a lock, since Metal's have 32.
//! The address picks one of the locks in a buffer of the host's.
//!
//! ```text
//! before:  %old = atomicrmw add ptr addrspace(1) %p, i64 %x monotonic
//! after:   %old = call i64 @warpway.locked.add.1(ptr addrspace(1) %p, i64 %x, i64 0)
//! ```

use std::collections::BTreeMap;

use warpway_image::Bound;
use warpway_llvm::{Builder, Module, Opcode};

use super::pass_parameters::add_buffer;
use crate::analysis::addresses::accessed;
use crate::analysis::effects::{atomic_value, atomics};
use crate::ir::{self, Arithmetic, Space, replace_members};
use crate::{Result, passes};

const LOCKS: u64 = 1024;

/// Every atomic is relaxed, and on device or threadgroup memory.
pub(super) fn lock_wide_atomics(module: &mut Module) -> Result<()> {
    let mut routines = BTreeMap::new();
    for atomic in atomics(module) {
        let (word, zero) = (module.int(64), module.i64(0));
        let Some(address) = accessed(atomic).filter(|_| atomic_value(atomic).ty() == word) else {
            continue;
        };
        let (operation, [value, expected]) = match atomic.opcode() {
            Some(Opcode::Load) => ("load".into(), [zero, zero]),
            Some(Opcode::Store) => ("xchg".into(), [atomic.operand(0), zero]),
            Some(Opcode::CmpXchg) => ("cmpxchg".into(), [atomic.operand(2), atomic.operand(1)]),
            _ => (format!("{:?}", atomic.atomic_op()).to_lowercase(), [atomic.operand(1), zero]),
        };
        let space = (Space::of(address.ty()).expect("it is a pointer") as u32).to_string();
        let (builder, name) =
            (Builder::before(atomic), ir::own_name(format_args!("locked.{operation}.{space}")));
        let old = builder.call_named(&name, word, &[address, value, expected]);
        match atomic.is(Opcode::CmpXchg) {
            true => replace_members(atomic, &[old, builder.equal(old, expected)]),
            false => atomic.replace_with(old),
        }
        routines.insert(name, (operation, space));
    }
    for (name, (operation, space)) in &routines {
        let words = [
            ("$NAME", name),
            ("$OPERATION", operation),
            ("$SPACE", space),
            ("$LAST", &(LOCKS - 1).to_string()),
        ];
        let text =
            words.iter().fold(include_str!("locked.ll").into(), |text: String, (key, word)| {
                text.replace(key, word)
            });
        ir::link_internally(module, ir::parse_beside(module, &text)?)?;
    }
    if let Some(placeholder) = module.function(&ir::own_name("locks")) {
        let locks = add_buffer(module, Bound::Locks, 4 * LOCKS);
        passes::thread_parameter(placeholder, ir::kernel(module), locks);
    }
    Ok(())
}
