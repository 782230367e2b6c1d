//! What a compiler keeps between jobs: LLVM, the standard library and the device runtime.

use std::cell::OnceCell;
use std::sync::LazyLock;

use warpway_image::Host;
use warpway_llvm::{Llvm, Machine, Module};

use super::libraries::Libraries;
use super::{c, host, rust};
use crate::job::Progress;
use crate::passes::{self, Run, Services};
use crate::{Cache, Result, Toolchain, ir};

/// Changes with every build of the program that holds the compiler.
static OURSELVES: LazyLock<String> = LazyLock::new(|| {
    let program =
        warpway_system::tools::own_program().metadata().map(|it| (it.len(), it.modified().ok()));
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), program.ok())
});

pub(crate) struct Resources {
    pub(crate) llvm: &'static Llvm,
    pub(crate) toolchain: Toolchain,
    pub(super) standard_library: Libraries,
    /// The runtime, then the standard library again, which it calls.
    runtime: OnceCell<Libraries>,
    pub(crate) cache: Option<Cache>,
    pub(crate) on_progress: fn(Progress),
}

impl Resources {
    pub(crate) fn new(toolchain: Toolchain) -> Result<Resources> {
        Ok(Resources {
            llvm: Llvm::load(&Llvm::locate(|| Ok(toolchain.sysroot.clone()))?)?,
            standard_library: Libraries::open([], &toolchain.standard_library()?)?,
            toolchain,
            runtime: OnceCell::new(),
            cache: Cache::find(),
            on_progress: |_| {},
        })
    }

    /// The machine whose triple and data layout every module gets. So a kernel is the same from any host.
    pub(crate) fn host(&self) -> Result<Machine> {
        Ok(Machine::new(self.llvm, Host::X86Linux.triple(), "x86-64", "", 0)?)
    }

    /// The programs on which any result depends.
    pub(crate) fn versions(&self) -> Result<String> {
        let (llvm, toolchain) = (self.llvm, self.toolchain.identity()?);
        Ok(format!("{:?}", (&*OURSELVES, llvm.path(), llvm.version(), toolchain)))
    }

    fn runtime(&self) -> Result<&Libraries> {
        if let Some(libraries) = self.runtime.get() {
            return Ok(libraries);
        }
        (self.on_progress)(Progress::Waiting(true));
        let files = rust::runtime::libraries(&self.toolchain, self.cache.as_ref());
        (self.on_progress)(Progress::Waiting(false));
        let libraries = Libraries::open(files?, &self.toolchain.standard_library()?)?;
        Ok(self.runtime.get_or_init(|| libraries))
    }
}

impl Services for Resources {
    fn toolchain(&self) -> &Toolchain {
        &self.toolchain
    }

    fn has_routine(&self, name: &str) -> Result<bool> {
        Ok(self.runtime()?.defines(&ir::routine(name)))
    }

    fn link_runtime(&self, module: &mut Module) -> Result<bool> {
        let is_linked = self.runtime()?.resolve(module)?;
        if is_linked {
            for pass in [host::strip_host_attributes, passes::internalize, rust::keep_line_tables] {
                pass.apply(module)?;
            }
        }
        Ok(is_linked)
    }
}

/// Supplies all that the kernel still calls. Routines call the C library and `core`, and those call routines.
pub(super) fn supply_routines(run: &Run<'_>, module: &mut Module) -> Result<()> {
    let round = [
        passes::drop_unused,
        if run.has_host { rust::hide_host_state } else { rust::hide_thread_locals },
        host::translate_assembly,
        host::x86_64::translate_intrinsics,
        host::aarch64::translate_neon,
        c::pack_printf_arguments,
        c::define_c_library,
        passes::call_runtime,
    ];
    loop {
        run.apply(module, &round)?;
        if !run.services.link_runtime(module)? {
            return Ok(());
        }
    }
}
