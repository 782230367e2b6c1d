//! Choosing a kernel's build, and the steps of loading and launching that the session's lock must
//! not be held for.

use std::sync::{Arc, OnceLock};

use warpway_image::{Build, Image};

use crate::drivers::choice::add_target;
use crate::raw::Argument;
use crate::session::{General, Loaded};
use crate::shortcut::Facts;
use crate::trace::span;
use crate::{Device, Error, Grid, Result};

impl Device {
    /// Loads the best build of `image` into `place`, unless another thread does so first.
    pub(crate) fn load(
        &self,
        mut image: Image,
        place: &OnceLock<Arc<Loaded>>,
    ) -> Result<Arc<Loaded>> {
        let Some(best) = self.driver().best_build(&image) else {
            let built: Vec<_> = image.builds.iter().map(|build| build.target.as_str()).collect();
            let others: String = self.passed_over().iter().map(|it| format!("\n{it}")).collect();
            return Err(Error::NotBuilt(format!(
                "`{}` was built for {}, which {} cannot run; {}{others}",
                image.name,
                built.join(", "),
                self.name(),
                add_target(&self.driver().target()),
            )));
        };
        let takes_shortcuts = self.session().takes_shortcuts();
        let build = std::mem::take(&mut image.builds).swap_remove(best);
        let mut shortcuts = std::mem::take(&mut image.shortcuts).into_iter();
        match shortcuts.find(|it| it.of as usize == best && takes_shortcuts) {
            Some(shortcut) => {
                let general = General { premise: shortcut.premise, build, loaded: OnceLock::new() };
                self.load_build(image, shortcut.build, Some(general), place)
            }
            None => self.load_build(image, build, None, place),
        }
    }

    fn load_build(
        &self,
        image: Image,
        build: Build,
        general: Option<General>,
        place: &OnceLock<Arc<Loaded>>,
    ) -> Result<Arc<Loaded>> {
        span!("load", kernel = image.name, device = self.name(), target = build.target);
        let mut session = self.session();
        if let Some(kernel) = place.get() {
            return Ok(kernel.clone());
        }
        let new = session.load(image, build, general)?;
        let kernel = place.get_or_init(|| new).clone();
        drop(session);
        #[cfg(has_drivers)]
        if let Some(code) = kernel.executable.code() {
            crate::perf_map::note(&kernel.image.name, code);
        }
        Ok(kernel)
    }

    /// # Safety
    ///
    /// As for [`Program::launch`](crate::raw::Program::launch).
    pub(crate) unsafe fn launch(
        &self,
        kernel: &Loaded,
        grid: Grid,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        span!(
            "launch",
            kernel = kernel.image.name,
            device = self.name(),
            items = tracing::field::debug(grid.extent()),
        );
        let mut session = self.session();
        let geometry = session.geometry(kernel, grid)?;
        if let Some(general) = &kernel.general
            && !general.premise.holds(&Facts { geometry: &geometry, arguments })
        {
            drop(session);
            let loaded = match general.loaded.get() {
                Some(loaded) => loaded.clone(),
                None => {
                    let (image, build) = (kernel.image.clone(), general.build.clone());
                    self.load_build(image, build, None, &general.loaded)?
                }
            };
            // SAFETY: it is the same kernel.
            return unsafe { self.launch(&loaded, grid, arguments) };
        }
        // SAFETY: the premise holds, and the rest is the caller's promise.
        let findings = unsafe { session.launch(kernel, grid, geometry, arguments)? };
        drop(session);
        let Some(findings) = findings else { return Ok(()) };
        span!("wait", device = self.name());
        findings.report()
    }
}
