//! Takes a job's result from the cache, by what its kernel reaches.

use std::sync::LazyLock;

use warpway_cache::Key;
use warpway_image::Image;
use warpway_llvm::Module;

use super::{Flow, Run};
use crate::{Compiled, Compiler, Result, Target};

/// Changes with every build of the program that holds the compiler.
static OURSELVES: LazyLock<String> = LazyLock::new(|| {
    let program = std::fs::metadata("/proc/self/exe").map(|it| (it.len(), it.modified().ok()));
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), program.ok())
});

/// `module` is the `input` stage, `header` the image without code, and `compile` does the rest.
pub(super) fn cached(
    run: &Run<'_>,
    header: &Image,
    module: Module,
    targets: &[Box<dyn Target>],
    compile: impl FnOnce(Module) -> Flow<Compiled>,
) -> Flow<Compiled> {
    let mut compiled = match run.cache() {
        None => compile(module)?,
        Some(cache) => {
            let key = key(run, header, &module, targets)?;
            match cache.get(key).and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
                Some(compiled) => compiled,
                None => compile(module).inspect(|compiled| {
                    let _ = postcard::to_stdvec(compiled).map(|bytes| cache.put(key, &bytes));
                })?,
            }
        }
    };
    compiled.timings = run.take_timings();
    Ok(compiled)
}

fn key(run: &Run<'_>, header: &Image, module: &Module, targets: &[Box<dyn Target>]) -> Result<Key> {
    let job = run.job();
    let names: Vec<_> = targets.iter().map(|target| target.name()).collect();
    let options = (
        names,
        job.is_function,
        job.formats_on_device,
        job.makes_shortcuts,
        &job.overrides,
        job.source.has_host(),
    );
    let settings = format!("{options:?} {}", versions(run.compiler())?);
    let text = module.to_text();
    let (header, lines) = (header.to_bytes(), text.lines().map(without_checksum));
    Ok(Key::of(&[settings.as_bytes(), &header].into_iter().chain(lines).collect::<Vec<_>>()))
}

/// The programs on which any result depends.
pub(super) fn versions(compiler: &Compiler) -> Result<String> {
    let (llvm, toolchain) = (compiler.llvm(), compiler.toolchain.identity()?);
    Ok(format!("{:?}", (&*OURSELVES, llvm.path(), llvm.version(), toolchain)))
}

/// A source file's checksum changes with any edit, and nothing that we write holds it.
fn without_checksum(line: &str) -> &[u8] {
    let is_file = line.starts_with('!')
        && line.split_once(" = ").is_some_and(|(_, node)| node.starts_with("!DIFile("));
    let cut = is_file.then(|| line.rsplit_once("\", checksumkind: ")).flatten();
    cut.map_or(line, |(start, _)| start).as_bytes()
}
