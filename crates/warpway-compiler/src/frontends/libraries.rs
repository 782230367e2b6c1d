//! Linking only what a kernel reaches, out of archives of bitcode.
//!
//! The C API links whole modules, but skips `linkonce_odr` definitions that nothing uses, and does
//! not even read their bodies if the module was loaded lazily. So that is what each becomes.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ReadCache, ReadRef};
use warpway_llvm::{Context, Linkage, Module, Value, ValueKind};

use crate::{Error, Result, passes};

/// Archives, and which member defines each symbol. The first definition wins.
#[derive(Default)]
pub(crate) struct Libraries {
    members: Vec<Member>,
    symbols: HashMap<Vec<u8>, usize>,
    /// The bitcode of a few symbols of a member, with what they reach there.
    excerpts: RefCell<HashMap<Wish, Vec<u8>>>,
}

/// A member's number, and some of its symbols in order.
type Wish = (usize, Vec<String>);

/// Opening `core` takes longer than all else that a small kernel needs, and kernel after kernel wants
/// the same few panics of it. Longer lists of symbols seldom come again.
const MOST_IN_EXCERPT: usize = 6;
const MOST_EXCERPTS: usize = 256;

struct Member {
    path: PathBuf,
    /// The whole archive, if it is in no file.
    held: Option<Rc<[u8]>>,
    start: u64,
    size: u64,
}

pub(crate) fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

/// Where objects carry bitcode. The last is Mach-O's.
pub(super) const BITCODE_SECTIONS: [&str; 3] = [".llvmbc", ".llvm.lto", "__bitcode"];

/// The bytes themselves, or the bitcode that an object file carries.
pub(crate) fn bitcode_in(bytes: &[u8]) -> Option<&[u8]> {
    if is_bitcode(bytes) {
        return Some(bytes);
    }
    let object = object::File::parse(bytes).ok()?;
    let section = BITCODE_SECTIONS.into_iter().find_map(|name| object.section_by_name(name))?;
    section.data().ok().filter(|data| is_bitcode(data))
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::Input(format!("cannot read {}: {why}", path.display()))
}

impl Libraries {
    /// The archives that are `held` in memory, then those at `paths`.
    pub(crate) fn open(
        held: impl IntoIterator<Item = Vec<u8>>,
        paths: &[PathBuf],
    ) -> Result<Libraries> {
        let mut libraries = Libraries::default();
        for bytes in held.into_iter().map(Rc::<[u8]>::from) {
            libraries.add("the device runtime".as_ref(), &*bytes, Some(bytes.clone()))?;
        }
        for path in paths {
            let file = File::open(path).map_err(|error| unreadable(path, error))?;
            libraries.add(path, &ReadCache::new(file), None)?;
        }
        Ok(libraries)
    }

    /// A library whose members are the bitcode `files`. `symbols` has the number of each one's file.
    pub(crate) fn of_files(files: &[PathBuf], symbols: &HashMap<String, usize>) -> Libraries {
        let whole =
            |path: &PathBuf| Member { path: path.clone(), held: None, start: 0, size: u64::MAX };
        Libraries {
            members: files.iter().map(whole).collect(),
            symbols: symbols.iter().map(|(name, &file)| (name.clone().into(), file)).collect(),
            excerpts: RefCell::default(),
        }
    }

    fn add<'a>(
        &mut self,
        path: &Path,
        file: impl ReadRef<'a>,
        held: Option<Rc<[u8]>>,
    ) -> Result<()> {
        let mut index = || -> object::Result<()> {
            let archive = ArchiveFile::parse(file)?;
            let mut numbers = HashMap::new();
            for member in archive.members() {
                let (start, size) = member?.file_range();
                numbers.insert(start, self.members.len());
                self.members.push(Member {
                    path: path.to_owned(),
                    held: held.clone(),
                    start,
                    size,
                });
            }
            let mut starts = HashMap::new();
            for symbol in archive.symbols()?.into_iter().flatten() {
                let symbol = symbol?;
                let start = match starts.get(&symbol.offset().0) {
                    Some(&start) => start,
                    None => archive.member(symbol.offset())?.file_range().0,
                };
                starts.insert(symbol.offset().0, start);
                if let Some(&number) = numbers.get(&start) {
                    self.symbols.entry(symbol.name().to_vec()).or_insert(number);
                }
            }
            Ok(())
        };
        index().map_err(|error| unreadable(path, error))
    }

    pub(crate) fn defines(&self, symbol: &str) -> bool {
        self.symbols.contains_key(symbol.as_bytes())
    }

    /// Member `number`, read lazily, unless it has no bitcode.
    fn load(&self, context: &Context, number: usize) -> Result<Option<Module>> {
        self.load_if(context, number, |_| true)
    }

    /// Each member that may name one of `symbols`, read lazily. Bitcode keeps those names as plain
    /// bytes, and searching them is far quicker than reading its debug information.
    pub(crate) fn load_all_naming(
        &self,
        context: &Context,
        symbols: &[String],
    ) -> Result<Vec<Module>> {
        let names_one = |bitcode: &[u8]| {
            symbols.iter().any(|name| memchr::memmem::find(bitcode, name.as_bytes()).is_some())
        };
        let load = |number| self.load_if(context, number, names_one).transpose();
        (0..self.members.len()).filter_map(load).collect()
    }

    fn load_if(
        &self,
        context: &Context,
        number: usize,
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<Module>> {
        let (Member { path, held, start, size }, mut bytes) = (&self.members[number], Vec::new());
        let read = match held {
            Some(archive) => archive[*start as usize..].take(*size).read_to_end(&mut bytes),
            None => File::open(path).and_then(|mut file| {
                file.seek(SeekFrom::Start(*start))?;
                file.take(*size).read_to_end(&mut bytes)
            }),
        };
        read.map_err(|error| unreadable(path, error))?;
        let parse =
            |bitcode| context.parse_lazily(bitcode).map_err(|error| unreadable(path, error));
        bitcode_in(&bytes).filter(|bitcode| is_wanted(bitcode)).map(parse).transpose()
    }

    /// A part of member `number` that has `names`. It is the same whether or not it has been kept.
    fn excerpt(
        &self,
        context: &Context,
        number: usize,
        mut names: Vec<String>,
    ) -> Result<Option<Module>> {
        if names.len() > MOST_IN_EXCERPT {
            return self.load(context, number);
        }
        names.sort();
        let (key, mut excerpts) = ((number, names), self.excerpts.borrow_mut());
        let failed = |error| unreadable(&self.members[number].path, error);
        if !excerpts.contains_key(&key) {
            let Some(source) = self.load(context, number)? else { return Ok(None) };
            make_optional(&source);
            let optional =
                source.symbols().into_iter().filter(|it| it.linkage() == Linkage::LinkOnce);
            optional
                .filter(|it| key.1.contains(&it.name()))
                .for_each(|it| it.set_linkage(Linkage::External));
            let mut excerpt = context.module("excerpt");
            excerpt.link(source).map_err(failed)?;
            excerpt.name_frames_by_symbol(|symbol| symbol.starts_with("_R"));
            excerpt.run_passes("strip-nonlinetable-debuginfo", None)?;
            if excerpts.len() >= MOST_EXCERPTS {
                excerpts.clear();
            }
            excerpts.insert(key.clone(), excerpt.to_bitcode());
        }
        context.parse_lazily(&excerpts[&key]).map(Some).map_err(failed)
    }

    /// Defines every symbol of `module` that these libraries can, and then those that the
    /// definitions need. Returns whether there were any.
    pub(crate) fn resolve(&self, module: &mut Module) -> Result<bool> {
        self.resolve_with(module, |_| true, absorb)
    }

    /// The same for the symbols that `is_needed` accepts, with another way to link each source in.
    pub(crate) fn resolve_with(
        &self,
        module: &mut Module,
        is_needed: impl Fn(Value<'_>) -> bool,
        absorb: impl Fn(&mut Module, Module) -> Result<()>,
    ) -> Result<bool> {
        let (mut missing, mut linked) = (HashSet::new(), false);
        loop {
            let wanted = self.wanted(module, &is_needed, &missing);
            // Earlier libraries depend on later ones, so in this order each is loaded about once.
            let Some(first) = wanted.iter().map(|(member, _)| *member).min() else {
                return Ok(linked);
            };
            let names = wanted.into_iter().filter(|it| it.0 == first).map(|it| it.1).collect();
            if let Some(source) = self.excerpt(module.context(), first, names)? {
                make_optional(&source);
                absorb(module, source)?;
                linked = true;
            }
            // An index may list what only the member's machine code defines.
            let left = self.wanted(module, &is_needed, &missing).into_iter();
            missing.extend(left.filter(|(member, _)| *member == first).map(|(_, name)| name));
        }
    }

    /// The symbols that `module` needs and a member defines.
    fn wanted(
        &self,
        module: &Module,
        is_needed: impl Fn(Value<'_>) -> bool,
        missing: &HashSet<String>,
    ) -> Vec<(usize, String)> {
        (module.symbols().into_iter())
            .filter(|symbol| symbol.is_declaration() && !symbol.users().is_empty())
            .filter(|&symbol| is_needed(symbol))
            .map(|symbol| symbol.name())
            .filter(|name| !missing.contains(name))
            .filter_map(|name| Some((*self.symbols.get(name.as_bytes())?, name)))
            .collect()
    }
}

/// Has the linker take from `source` only what is used.
pub(crate) fn make_optional(source: &Module) {
    for symbol in source.symbols() {
        if symbol.linkage() == Linkage::Appending {
            // The lists of constructors and of what must be kept are the host program's.
            symbol.set_name("");
            symbol.set_linkage(Linkage::Private);
        } else if !symbol.is_declaration() && (!symbol.is_local() || is_rust_static(symbol)) {
            symbol.set_linkage(Linkage::LinkOnce);
        }
    }
}

/// A local symbol is copied each time that its library is loaded, but a static must have one
/// address. Rust's symbols are unique, so it can safely be made visible.
fn is_rust_static(symbol: Value<'_>) -> bool {
    symbol.kind() == ValueKind::Variable
        && symbol.address_matters()
        && symbol.name().starts_with("_R")
}

/// Links `source` in, and at once cuts it off from the host.
pub(crate) fn absorb(module: &mut Module, source: Module) -> Result<()> {
    // All hosts lay types out alike.
    if module.triple() != source.triple() {
        source.set_target(&module.triple(), &module.layout_text())?;
    }
    module.link(source).map_err(|error| Error::Input(error.to_string()))?;
    cut_off_host(module)
}

/// The same for code of the host, which keeps what it does while it unwinds.
pub(crate) fn absorb_with_unwinding(module: &mut Module, source: Module) -> Result<()> {
    module.link(source).map_err(|error| Error::Input(error.to_string()))?;
    replace_services(module)?;
    passes::drop_unused.apply(module)
}

/// Drops what would draw in the host's machinery for panics.
pub(crate) fn cut_off_host(module: &mut Module) -> Result<()> {
    replace_services(module)?;
    super::remove_unwinding.apply(module)?;
    passes::drop_unused.apply(module)
}

fn replace_services(module: &mut Module) -> Result<()> {
    module.clear_assembly();
    // The module is invalid until the allocator is replaced, so this is not run as a pass.
    passes::use_targets_of_aliases(module);
    super::rust::replace_std_services.apply(module)
}
