//! The ways through the compiler that only some kernels take. Each is noted in the module, so that
//! dumps show it and `cargo xtask differ` can tell whether its programs have tested it.

use warpway_llvm::Module;

use super::facts::ModuleFact;

/// Of an input that is to get vector code, and shared and flat functions, also where they do not pay, as the tests want.
pub(crate) const FORCED: ModuleFact = ModuleFact("force-paths");

#[derive(Clone, Copy)]
pub(crate) enum OptionalPath {
    VectorCode,
    CollectedCounters,
    SteppedLoop,
    AgreedRounds,
    GroupedLoads,
    SecondVersion,
    KnownLanes,
    LightChecks,
    BoundedDividend,
    Vote,
    SubgroupVote,
    StateMachine,
    SharedFunctions,
    FlatFunctions,
    GatheredBarriers,
}

impl OptionalPath {
    pub(crate) fn note(self, module: &Module) {
        let flag = match self {
            OptionalPath::VectorCode => "warpway took vector code",
            OptionalPath::CollectedCounters => "warpway took collected counters",
            OptionalPath::SteppedLoop => "warpway took stepped loop",
            OptionalPath::AgreedRounds => "warpway took agreed rounds",
            OptionalPath::GroupedLoads => "warpway took grouped loads",
            OptionalPath::SecondVersion => "warpway took second version",
            OptionalPath::KnownLanes => "warpway took known lanes",
            OptionalPath::LightChecks => "warpway took light checks",
            OptionalPath::BoundedDividend => "warpway took bounded dividend",
            OptionalPath::Vote => "warpway took vote",
            OptionalPath::SubgroupVote => "warpway took subgroup vote",
            OptionalPath::StateMachine => "warpway took state machine",
            OptionalPath::SharedFunctions => "warpway took shared functions",
            OptionalPath::FlatFunctions => "warpway took flat functions",
            OptionalPath::GatheredBarriers => "warpway took gathered barriers",
        };
        if module.flag(flag).is_none() {
            module.add_flag(flag, 1);
        }
    }
}
