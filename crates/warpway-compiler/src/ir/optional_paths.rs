//! The ways through the compiler that only some kernels take. Each is noted in the module, so that
//! dumps show it and `cargo xtask differ` can tell whether its programs have tested it.

use warpway_llvm::Module;

#[derive(Clone, Copy)]
pub(crate) enum OptionalPath {
    VectorCode,
    CollectedCounters,
    Vote,
    StateMachine,
}

impl OptionalPath {
    pub(crate) fn note(self, module: &Module) {
        let flag = match self {
            OptionalPath::VectorCode => "warpway took vector code",
            OptionalPath::CollectedCounters => "warpway took collected counters",
            OptionalPath::Vote => "warpway took vote",
            OptionalPath::StateMachine => "warpway took state machine",
        };
        if module.flag(flag).is_none() {
            module.add_flag(flag, 1);
        }
    }
}
