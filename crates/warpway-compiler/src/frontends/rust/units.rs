//! Links what some symbols reach, out of the codegen units of a Rust program.
//!
//! A crate's units call each other in cycles, and to open one means to read all its debug
//! information. So the symbols are first followed through the units, each opened once and read a
//! function at a time, and only then is anything linked.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use warpway_llvm::{Context, Linkage, Module, Value, defined_symbols};

use crate::analysis::graph::{mentioned, reachable_from};
use crate::frontends::libraries::{Libraries, is_bitcode, make_optional};
use crate::{Error, Result};

pub(super) struct Units<'a> {
    context: &'a Context,
    paths: Vec<PathBuf>,
    /// The unit that defines each symbol that others can name. The first definition wins.
    exported: HashMap<String, usize>,
    /// Where to start: each symbol with its unit.
    roots: Vec<(usize, String)>,
}

impl<'a> Units<'a> {
    pub(super) fn new(context: &'a Context) -> Units<'a> {
        Units { context, paths: Vec::new(), exported: HashMap::new(), roots: Vec::new() }
    }

    /// Adds the `.bc` files in `folder`, and starts from their symbols that `is_root` accepts.
    pub(super) fn add(&mut self, folder: &Path, is_root: impl Fn(&str) -> bool) -> Result<()> {
        let list = || folder.read_dir()?.map(|entry| Ok(entry?.path())).collect();
        let paths: std::io::Result<Vec<_>> = list();
        let mut paths = paths.map_err(|error| Error::io("read", folder, error))?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "bc"));
        paths.sort();
        for path in paths {
            for (name, is_exported) in self.symbols_of(&path)? {
                if is_root(&name) {
                    self.roots.push((self.paths.len(), name.clone()));
                }
                if is_exported {
                    self.exported.entry(name).or_insert(self.paths.len());
                }
            }
            self.paths.push(path);
        }
        Ok(())
    }

    fn symbols_of(&self, path: &Path) -> Result<Vec<(String, bool)>> {
        let mut file = File::open(path).map_err(|error| Error::io("read", path, error))?;
        if let Some(symbols) = defined_symbols(&mut file) {
            return Ok(symbols);
        }
        let unit = read_lazily(self.context, path)?;
        let defined = unit.symbols().into_iter().filter(|symbol| !symbol.is_declaration());
        Ok(defined.map(|symbol| (symbol.name(), !symbol.is_local())).collect())
    }

    /// All the units, for a search among them.
    pub(super) fn as_library(&self) -> Libraries {
        Libraries::of_files(&self.paths, &self.exported)
    }

    /// One module with the roots and all that they reach in the units.
    pub(super) fn link(&self) -> Result<Module> {
        let mut opened = BTreeMap::<usize, (Module, HashSet<String>)>::new();
        let mut pending = self.roots.clone();
        while let Some((number, name)) = pending.pop() {
            let (unit, reached) = match opened.entry(number) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert((read_lazily(self.context, &self.paths[number])?, HashSet::new()))
                }
            };
            reachable_from(find(unit, &name), |symbol| {
                let name = symbol.name();
                if !name.is_empty() && !reached.insert(name.clone()) {
                    return Vec::new();
                }
                // What a stub does on the host leads to all of the launcher.
                if super::leave_host_stubs::stub_name(symbol).is_some() {
                    unit.read_body(symbol);
                    symbol.delete_body();
                    return Vec::new();
                }
                if symbol.is_declaration() {
                    pending.extend(self.exported.get(&name).map(|&unit| (unit, name)));
                    return Vec::new();
                }
                unit.read_body(symbol);
                mentioned(symbol)
            });
        }

        let mut parts = Vec::new();
        for (number, (unit, reached)) in opened {
            let is_wanted = |it: &Value<'_>| !it.is_declaration() && reached.contains(&it.name());
            let wanted: Vec<_> = unit.symbols().into_iter().filter(is_wanted).collect();
            make_optional(&unit);
            for (_, name) in self.roots.iter().filter(|(unit, _)| *unit == number) {
                find(&unit, name).into_iter().for_each(|root| root.set_linkage(Linkage::Weak));
            }
            // Any other local symbol must stay local: another crate's copy of an inlined function has the
            // same name, and may have been compiled with other checks.
            for symbol in wanted.into_iter().filter(|it| !it.is_local()) {
                symbol.set_linkage(Linkage::Weak);
            }
            let mut part = self.context.module("kernels");
            part.link(unit)?;
            parts.push(part);
        }
        join(self.context, parts)
    }
}

fn find<'m>(unit: &'m Module, name: &str) -> Option<Value<'m>> {
    let alias = || unit.aliases().into_iter().find(|alias| alias.name() == name);
    unit.function(name).or_else(|| unit.variable(name)).or_else(alias)
}

/// Links half with half, because each link verifies both of its modules.
fn join(context: &Context, mut parts: Vec<Module>) -> Result<Module> {
    if parts.len() <= 1 {
        return Ok(parts.pop().unwrap_or_else(|| context.module("kernels")));
    }
    let rest = parts.split_off(parts.len() / 2);
    let mut module = join(context, parts)?;
    module.link(join(context, rest)?)?;
    Ok(module)
}

pub(super) fn read_lazily(context: &Context, path: &Path) -> Result<Module> {
    let bytes = std::fs::read(path).map_err(|error| Error::io("read", path, error))?;
    if !is_bitcode(&bytes) {
        return Err(Error::Input(format!("{} is not bitcode", path.display())));
    }
    context
        .parse_lazily(&bytes)
        .map_err(|error| Error::Input(format!("{}: {error}", path.display())))
}
