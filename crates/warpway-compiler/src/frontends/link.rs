//! Joins a job's inputs and libraries into the module of the `input` stage, and overrides functions.

use std::borrow::Cow;
use std::path::Path;

use warpway_llvm::{Context, Linkage, Machine, Module, Value};

use super::rust;
use super::{Resources, entry, input};
use crate::ir::facts::KERNEL;
use crate::ir::{self, redirect_call};
use crate::{Error, Input, Job, Result, RustKernel, passes};

/// Starts the name of each constant that keeps a replacement from being dropped.
const HOLDER: &str = "held";

pub(crate) struct Linker<'a> {
    context: &'a Context,
    resources: &'a Resources,
    /// Gives the data layout of inputs that have none.
    host: Machine,
    job: &'a Job,
    /// For each override, whether its function has been seen.
    found: Vec<bool>,
}

impl<'a> Linker<'a> {
    pub(crate) fn new(
        context: &'a Context,
        resources: &'a Resources,
        job: &'a Job,
    ) -> Result<Linker<'a>> {
        Ok(Linker {
            context,
            resources,
            host: resources.host()?,
            job,
            found: vec![false; job.overrides.len()],
        })
    }

    /// The function called `name` as the entry, with what it reaches in the inputs and libraries.
    pub(crate) fn load(&mut self, inputs: &[Input], name: &str) -> Result<Module> {
        let (inputs, libraries) = (contents(inputs)?, contents(&self.job.libraries)?);
        let wanted = [vec![name], self.replacements()].concat();
        let mut module =
            input::link(self.context, &self.host, &files(&inputs), &files(&libraries), &wanted)?;
        let entry = entry::wrap(entry::find(&module, name)?, name, self.job.is_function)?;
        passes::keep_only(&module, entry);
        self.apply_overrides(&module)?;
        input::finish(&mut module)?;
        rust::replace_std_services.apply(&mut module)?;
        super::remove_unwinding.apply(&mut module)?;
        module.run_passes("globaldce", None)?;
        Ok(module)
    }

    /// The same for a launch in a Rust program.
    pub(crate) fn load_rust(&mut self, kernel: &RustKernel) -> Result<Module> {
        let mut module = rust::load(self.context, kernel)?;
        module.retarget(&self.host);
        if !self.job.libraries.is_empty() {
            let libraries = contents(&self.job.libraries)?;
            input::search(&mut module, &self.host, &files(&libraries), &self.replacements())?;
            rust::replace_std_services.apply(&mut module)?;
            super::remove_unwinding.apply(&mut module)?;
        }
        self.apply_overrides(&module)?;
        Ok(module)
    }

    /// Links the standard library in, overrides what that has brought, and lets go of the replacements.
    pub(crate) fn finish(&mut self, module: &mut Module) -> Result<()> {
        self.resources.standard_library.resolve(module)?;
        self.apply_overrides(module)?;
        for holder in
            module.variables().into_iter().filter(|it| it.name().starts_with(&ir::own_name(HOLDER)))
        {
            holder.set_linkage(Linkage::Private);
        }
        match self.found.iter().position(|found| !found) {
            Some(index) => Err(Error::Input(format!(
                "cannot override `{}`: there is no such function",
                self.job.overrides[index].0
            ))),
            None => Ok(()),
        }
    }

    fn replacements(&self) -> Vec<&'a str> {
        self.job.overrides.iter().map(|(_, replacement)| replacement.as_str()).collect()
    }

    fn apply_overrides(&mut self, module: &Module) -> Result<()> {
        for ((name, replacement), found) in self.job.overrides.iter().zip(&mut self.found) {
            let new = entry::find(module, replacement)?;
            module.add_constant(&ir::own_name(HOLDER), new, 8).set_linkage(Linkage::External);
            let mut old = module.functions();
            old.retain(|&it| it != new && !KERNEL.is_on(it));
            // The function that the entry calls has lent it its name.
            let own = format!("{name}.body");
            old.retain(|&it| [name, &own].contains(&&it.name()) || ir::path_of(it) == *name);
            *found |= !old.is_empty();
            old.into_iter().try_for_each(|old| replace(old, new))?;
        }
        Ok(())
    }
}

type Content<'a> = (&'a Path, Cow<'a, [u8]>);

fn contents(inputs: &[Input]) -> Result<Vec<Content<'_>>> {
    inputs.iter().map(|input| Ok((input.name(), input.content()?))).collect()
}

fn files<'a>(contents: &'a [Content<'_>]) -> Vec<(&'a Path, &'a [u8])> {
    contents.iter().map(|(path, bytes)| (*path, &**bytes)).collect()
}

fn replace<'m>(old: Value<'m>, new: Value<'m>) -> Result<()> {
    if old.content_type() != new.content_type() || old.ty() != new.ty() {
        let [old, new] =
            [old, new].map(|it| format!("`{}`, a {}", ir::path_of(it), it.content_type()));
        return Err(Error::Input(format!("cannot override {old}, with {new}")));
    }
    let (inner, outer): (Vec<_>, Vec<_>) =
        old.calls().into_iter().partition(|it| it.parent() == new);
    old.replace_uses(new);
    for call in inner {
        redirect_call(call, old);
    }
    for call in outer {
        // What the caller knew of the old function need not hold for the new.
        call.set_convention(new.convention());
        ["memory", "noreturn", "speculatable", "willreturn"].iter().for_each(|it| call.unmark(it));
    }
    Ok(())
}
