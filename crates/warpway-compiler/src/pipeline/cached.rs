//! Takes a job's result from the cache, by what its kernel reaches.

use warpway_cache::Key;
use warpway_image::Image;
use warpway_llvm::Module;

use super::Pipeline;
use crate::{Compiled, Result, Target};

impl Pipeline<'_> {
    /// `module` is the `input` stage, `header` the image without code, and `compile` does the rest.
    pub(super) fn cached(
        &self,
        header: &Image,
        module: Module,
        targets: &[Box<dyn Target>],
        compile: impl FnOnce(Module) -> Result<Compiled>,
    ) -> Result<Compiled> {
        // Not if someone waits for the stages, or may change them.
        let (job, hooks) = (self.run.job, self.hooks);
        let is_extended =
            hooks.has_targets || !hooks.passes.is_empty() || !hooks.observers.is_empty();
        let is_plain = job.uses_cache
            && job.dump.is_none()
            && job.source.problems().is_empty()
            && !is_extended;
        let mut compiled = match self.resources.cache.as_ref().filter(|_| is_plain) {
            None => compile(module)?,
            Some(cache) => {
                let key = self.key(header, &module, targets)?;
                match cache.get(key).and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
                    Some(compiled) => compiled,
                    None => compile(module).inspect(|compiled| {
                        let _ = postcard::to_stdvec(compiled).map(|bytes| cache.put(key, &bytes));
                    })?,
                }
            }
        };
        compiled.timings = self.timings.take();
        Ok(compiled)
    }

    fn key(&self, header: &Image, module: &Module, targets: &[Box<dyn Target>]) -> Result<Key> {
        let (job, names) =
            (self.run.job, Vec::from_iter(targets.iter().map(|target| target.name())));
        let switches =
            [job.is_function, job.formats_on_device, job.makes_shortcuts, self.run.has_host];
        let settings =
            format!("{:?}", (names, switches, &job.overrides, self.resources.versions()?));
        let text = module.to_text();
        let (header, lines) = (header.to_bytes(), text.lines().map(without_checksum));
        Ok(Key::of(&[settings.as_bytes(), &header].into_iter().chain(lines).collect::<Vec<_>>()))
    }
}

/// A source file's checksum changes with any edit, and nothing that we write holds it.
fn without_checksum(line: &str) -> &[u8] {
    let is_file = line.starts_with('!')
        && line.split_once(" = ").is_some_and(|(_, node)| node.starts_with("!DIFile("));
    let cut = is_file.then(|| line.rsplit_once("\", checksumkind: ")).flatten();
    cut.map_or(line, |(start, _)| start).as_bytes()
}
