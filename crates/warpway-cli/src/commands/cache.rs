//! `warpway cache`.

use warpway_compiler::Cache;

use crate::failure::{Failure, Result};

pub(super) const EXAMPLES: &str = "\
Examples:
  warpway cache
  warpway cache clear";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// `show` gives its folder and size; `clear` empties it
    #[arg(default_value = "show", value_parser = ["show", "clear"])]
    action: String,
}

pub(super) fn run(Arguments { action }: &Arguments) -> Result<()> {
    let Some(cache) = Cache::find() else {
        return super::print("There is no cache. WARPWAY_CACHE names a folder for one.\n");
    };
    let ((count, bytes), folder) = (cache.usage(), cache.folder().display());
    let mib = |bytes: u64| bytes as f64 / f64::from(1 << 20);
    let (used, limit) = (mib(bytes), mib(cache.limit()));
    if action == "show" {
        let text =
            format!("folder: {folder}\nentries: {count}\nsize: {used:.1} of {limit:.0} MiB\n");
        return super::print(text);
    }
    cache.clear().map_err(|error| Failure::io("clear", cache.folder(), error))?;
    super::print(format!("Removed {used:.1} MiB from {folder}\n"))
}
