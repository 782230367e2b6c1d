//! Refuses a plain function that needs what only a launcher provides.

use warpway_device::abi::slot;
use warpway_llvm::Module;

use crate::{Error, Result, ir};

pub(super) fn check_plain_function(module: &Module) -> Result<()> {
    let slots = Vec::from_iter(ir::state_reads(module).into_iter().filter_map(|(_, slot)| slot));
    let lacks = [
        (slots.contains(&slot::HEAP), "allocates"),
        (slots.contains(&slot::OUTPUT), "prints"),
        (ir::is_cooperative(module), "works with its group"),
        (slots.iter().any(|&slot| slot >= slot::STATICS), "uses a device static"),
    ];
    lacks.iter().find(|(does, _)| *does).map_or(Ok(()), |(_, what)| {
        let name = ir::path_of(ir::kernel(module));
        Err(Error::Input(format!("`{name}` {what}, which only a kernel can, not a plain function")))
    })
}
