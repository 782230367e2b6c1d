//! Choosing a kernel's build, loading it, and launching it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, MutexGuard, OnceLock, PoisonError};

use warpway_device::abi::slot;
use warpway_image::{Build, Code, Host, Image};

use crate::binding::bind;
use crate::drivers::Launch;
use crate::drivers::choice::add_target;
use crate::grid::Geometry;
use crate::lanes::Scope;
use crate::raw::{Argument, Value};
use crate::session::{General, Loaded, Session};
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
        let Some(best) = self.queue().best_build(&image) else {
            let describe = |build: &Build| match build.code {
                Code::Cpu(host, _) if Some(host) != Host::OWN => {
                    format!("{} on {host}", build.target)
                }
                _ => build.target.clone(),
            };
            let built: Vec<_> = image.builds.iter().map(describe).collect();
            let others: String = self.passed_over().iter().map(|it| format!("\n{it}")).collect();
            return Err(Error::NotBuilt(format!(
                "`{}` was built for {}, which {} cannot run; {}{others}",
                image.name,
                built.join(", "),
                self.name(),
                add_target(&self.queue().target()),
            )));
        };
        let takes_shortcuts = self.session().settings().takes_shortcuts;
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
        let session = self.session();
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
        unsafe { self.start(session, kernel, (grid, geometry), arguments) }
    }

    /// Queues a launch, and waits for it if it must.
    ///
    /// # Safety
    ///
    /// The same, and a shortcut's premise must hold.
    unsafe fn start(
        &self,
        mut session: MutexGuard<'_, Session>,
        kernel: &Loaded,
        (grid, geometry): (Grid, Geometry),
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let (queue, build) = (self.queue(), &kernel.build);
        let (values, _copies) = bind(&kernel.image, arguments, queue)?;
        if geometry.groups() == 0 {
            return Ok(());
        }
        let pointer = |value: &Value| match value {
            Value::Word(word, _) => (&raw const *word).cast(),
            Value::Bytes(start, _) => *start,
        };
        let launch = Launch {
            name: &kernel.image.name,
            queue,
            geometry,
            arguments: &Vec::from_iter(values.iter().map(pointer)),
            state: &session.state(kernel, grid)?,
            shared: grid.shared as u64,
            parameters: &kernel.image.parameters,
        };
        if kernel.is_new.load(Relaxed) {
            let mut state = launch.state.to_vec();
            state[slot::CONSTRUCT as usize] = 1;
            let geometry = Grid::groups([1], [1]).resolve(|_, _| 1)?;
            // SAFETY: as below. This launch does not look at its arguments.
            unsafe { kernel.executable.launch(&Launch { geometry, state: &state, ..launch })? };
            kernel.is_new.store(false, Relaxed);
        }
        // On the CPU the launch is the work itself. Other threads may launch meanwhile, unless the kernel uses
        // the session's heap or output, or is from a file and may have variables of its own.
        let uses_session = build.needs.output || build.needs.heap && grid.heap.is_none();
        let runs_beside_others = queue.is_cpu() && kernel.image.key.is_some() && !uses_session;
        session.lanes.hold(true);
        let held = (!runs_beside_others).then_some(session);
        let running = self.common().running.read().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the arguments fit the parameters, and the rest is the caller's promise.
        let launched = queue.making_room(|| unsafe { kernel.executable.launch(&launch) });
        drop(running);
        let mut session = held.unwrap_or_else(|| self.session());
        session.lanes.hold(false);
        launched?;
        if !grid.is_awaited && !queue.is_cpu() && session.may_leave_launch() {
            return Ok(());
        }
        // SAFETY: there are no copies.
        let findings = unsafe { self.collect(session, Scope::Own, &[]) };
        span!("wait", device = self.name());
        findings.report()
    }
}
