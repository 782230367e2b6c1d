//! Joins inputs as a linker does: files whole, and of archives the members that are needed.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use warpway_llvm::{Context, Linkage, Machine, Module, Value};

use super::container::{self, Content, NO_BITCODE};
use super::{bad, parse, read};
use crate::analysis::graph::{mentioned, reachable_from};
use crate::frontends::c::{constructors, cpp};
use crate::frontends::julia;
use crate::frontends::libraries::is_bitcode;
use crate::ir::facts::KERNEL;
use crate::ir::{self, redirect_call};
use crate::passes::{self, explain};
use crate::{Code, Error, Result};

/// A name for messages, and the content.
type File<'a> = (&'a Path, &'a [u8]);

/// Links `inputs` into a module that has the host's layout, and [searches](search) the archives
/// among them, then `libraries`. `wanted` are the symbols, plain or demangled, that the caller will
/// look for.
pub(crate) fn link(
    context: &Context,
    host: &Machine,
    inputs: &[File<'_>],
    libraries: &[File<'_>],
    wanted: &[&str],
) -> Result<Module> {
    let (archives, files): (Vec<_>, Vec<_>) = inputs.iter().partition(|it| has_members(it.1));
    let mut whole = None::<Module>;
    for (path, bytes) in files {
        // Linking drops the local functions that nothing calls, so the first is not linked.
        match (&mut whole, read(context, host, path, bytes)?) {
            (Some(whole), input) => whole.link(input).map_err(|error| bad(path, error))?,
            (None, input) => whole = Some(input),
        }
    }
    let mut module = whole.unwrap_or_else(|| context.module(""));
    module.set_name(wanted.first().copied().unwrap_or_default());
    module.retarget(host);
    search(&mut module, host, &[&archives, libraries].concat(), wanted)?;
    Ok(module)
}

/// Defines what `wanted` or the module's kernel needs, from the first of `libraries` that can. A
/// library that is no archive counts as one member.
pub(crate) fn search(
    module: &mut Module,
    host: &Machine,
    libraries: &[File<'_>],
    wanted: &[&str],
) -> Result<()> {
    let mut archives = Archives::default();
    for &(path, bytes) in libraries {
        archives.add(module.context(), path, members(path, bytes)?)?;
    }
    archives.resolve(module, host, wanted)?;
    julia::connect(module, wanted);
    module.clear_assembly();
    let entries = entries(module, wanted);
    passes::use_targets_of_aliases(module);
    module.definitions().into_iter().for_each(divert_misfits);
    cpp::define_runtime(module);
    constructors::drop_unrelated(module, entries);
    Ok(())
}

/// A call that does not fit its definition is undefined behaviour, which the optimiser would erase.
/// So it calls something else, for validation to refuse.
fn divert_misfits(function: Value<'_>) {
    let (module, defined) = (function.module(), function.content_type());
    for call in function.calls() {
        let called = call.call_signature();
        // Old C calls without a prototype, and may ignore a result that it knows nothing of.
        let passed = call.arguments().into_iter().map(Value::ty);
        let is_harmless = passed.eq(defined.parameters())
            && (called.result().is_void() || called.result() == defined.result());
        if called != defined && !is_harmless && function.ty() == module.ptr() {
            let (name, misfit) =
                (ir::path_of(function), module.add_function(&ir::own_name("misfit"), called));
            let message =
                format!("the kernel calls `{name}` as {called}, but it is defined as {defined}");
            let help = "declare it alike in every file, and compile all for one host";
            explain(misfit, Code::Undefined, &message, help);
            redirect_call(call, misfit);
        }
    }
}

fn has_members(bytes: &[u8]) -> bool {
    container::is_archive(bytes) || warpway_metallib::is_library(bytes)
}

struct Member<'a> {
    /// As `archive(member)`.
    path: PathBuf,
    bytes: Cow<'a, [u8]>,
}

fn members<'a>(path: &Path, bytes: &'a [u8]) -> Result<Vec<Member<'a>>> {
    if warpway_metallib::is_library(bytes) {
        let library = warpway_metallib::Library::from_bytes(bytes).map_err(|it| bad(path, it))?;
        let member = |function: &warpway_metallib::Function| Member {
            path: format!("{}({})", path.display(), function.name()).into(),
            bytes: function.module().to_vec().into(),
        };
        return Ok(library.functions().iter().map(member).collect());
    } else if !container::is_archive(bytes) {
        return Ok(vec![Member { path: path.into(), bytes: bytes.into() }]);
    }
    let corrupt = |error: object::Error| bad(path, format!("this archive is corrupt: {error}"));
    let mut members = Vec::new();
    for member in ArchiveFile::parse(bytes).map_err(corrupt)?.members() {
        let member = member.map_err(corrupt)?;
        let name = String::from_utf8_lossy(member.name());
        let inner = PathBuf::from(format!("{}({name})", path.display()));
        let bytes: Cow<'_, [u8]> = match member.is_thin() {
            true => std::fs::read(path.with_file_name(&*name))
                .map_err(|error| bad(&inner, format!("cannot be read: {error}")))?
                .into(),
            false => member.data(bytes).map_err(corrupt)?.into(),
        };
        let is_code = is_bitcode(&bytes) || container::is_object(&bytes);
        // A static library of Rust's has these for the host; devices have routines of their own.
        if is_code && !name.starts_with("compiler_builtins-") {
            members.push(Member { path: inner, bytes });
        }
    }
    Ok(members)
}

/// The members of all archives. An archive's own index is not used, since `ar` leaves bitcode out
/// of it unless it has a plugin.
#[derive(Default)]
struct Archives<'a> {
    members: Vec<Member<'a>>,
    /// The first member whose bitcode defines each symbol.
    definers: HashMap<String, usize>,
    /// The same for members that have only machine code.
    useless: HashMap<String, usize>,
}

fn is_named(symbol: &str, wanted: &str) -> bool {
    symbol == wanted || symbol.starts_with('_') && ir::demangle(symbol) == wanted
}

fn is_missing(symbol: Value<'_>) -> bool {
    symbol.is_declaration() || symbol.linkage() == Linkage::AvailableExternally
}

fn is_offered(symbol: Value<'_>) -> bool {
    !is_missing(symbol) && !symbol.is_local() && symbol.linkage() != Linkage::Appending
}

impl<'a> Archives<'a> {
    fn add(&mut self, context: &Context, path: &Path, members: Vec<Member<'a>>) -> Result<()> {
        let mut has_bitcode = false;
        for member in members {
            let (number, bytes) = (self.members.len(), &*member.bytes);
            match container::open(bytes).map_err(|why| bad(&member.path, why))? {
                Content::Modules(parts) => {
                    for part in parts {
                        let module = match is_bitcode(&part) {
                            true => context.parse_lazily(&part).map_err(|it| bad(&member.path, it)),
                            false => parse(context, &member.path, &part),
                        };
                        for symbol in module?.symbols() {
                            if is_offered(symbol) {
                                self.definers.entry(symbol.name()).or_insert(number);
                            }
                        }
                    }
                    has_bitcode = true;
                }
                Content::MachineCode => {
                    let symbols = container::exported(bytes).into_iter();
                    self.useless.extend(symbols.map(|symbol| (symbol, number)));
                }
            }
            self.members.push(member);
        }
        if has_bitcode { Ok(()) } else { Err(bad(path, NO_BITCODE)) }
    }

    /// Links the members that define `wanted`, then those that what is linked needs in turn.
    fn resolve(&self, module: &mut Module, host: &Machine, wanted: &[&str]) -> Result<()> {
        if self.members.is_empty() {
            return Ok(());
        }
        let mut first = Vec::new();
        for name in wanted {
            if module.symbols().into_iter().any(|it| !is_missing(it) && is_named(&it.name(), name))
            {
                continue;
            }
            let members = |list: &HashMap<String, usize>| -> Vec<usize> {
                list.iter().filter(|it| is_named(it.0, name)).map(|it| *it.1).collect()
            };
            match (members(&self.definers), members(&self.useless).into_iter().min()) {
                (found, Some(number)) if found.is_empty() => {
                    return Err(bad(&self.members[number].path, NO_BITCODE));
                }
                (found, _) => first.extend(found),
            }
        }
        if let (Some(name), true) =
            (wanted.first(), first.is_empty() && module.symbols().is_empty())
        {
            let known: BTreeSet<_> = self.definers.keys().map(|it| ir::demangle(it)).collect();
            let listed: Vec<_> = known.iter().take(12).map(|it| format!("`{it}`")).collect();
            let listed = listed.join(", ");
            return Err(Error::Input(format!(
                "the inputs define no function `{name}`; they have {listed}"
            )));
        }
        let mut linked = HashSet::new();
        loop {
            let missing = missing(module, wanted).into_iter();
            let needed = missing.filter_map(|symbol| self.definers.get(&symbol.name()));
            // One at a time: each may define what another would have been taken for.
            let Some(&number) = needed.chain(&first).filter(|it| !linked.contains(*it)).min()
            else {
                break;
            };
            let Member { path, bytes } = &self.members[number];
            let input = read(module.context(), host, path, bytes)?;
            let is_defined = |it: &Value<'_>| is_offered(*it);
            let own = module.symbols().into_iter().filter(is_defined);
            let own: HashSet<_> = own.map(Value::name).collect();
            // The first definition wins, as between a program and a shared library.
            for symbol in input.symbols().into_iter().filter(is_defined) {
                if symbol.linkage() == Linkage::External && own.contains(&symbol.name()) {
                    symbol.set_linkage(Linkage::Weak);
                }
            }
            module.link(input).map_err(|error| bad(path, error))?;
            linked.insert(number);
        }
        for function in missing(module, wanted).into_iter().filter(|it| it.is_function()) {
            if let Some(&number) = self.useless.get(&function.name()) {
                let help =
                    format!("{} defines it, but {NO_BITCODE}", self.members[number].path.display());
                let name = ir::path_of(function);
                let message = format!("the kernel calls `{name}`, which has no bitcode");
                explain(function, Code::Undefined, &message, &help);
            }
        }
        Ok(())
    }
}

/// The module's kernel, and the symbols that `wanted` can mean.
fn entries<'m>(module: &'m Module, wanted: &[&str]) -> Vec<Value<'m>> {
    let mut symbols = module.symbols();
    symbols.retain(|&it| {
        let is_wanted = |name: &&str| it.name() == *name || ir::path_of(it) == *name;
        it.is_function() && KERNEL.is_on(it) || wanted.iter().any(is_wanted)
    });
    symbols
}

/// The undefined symbols that an entry or a constructor reaches. A weak reference takes no member.
fn missing<'m>(module: &'m Module, wanted: &[&str]) -> Vec<Value<'m>> {
    let roots = entries(module, wanted).into_iter().chain(module.variable("llvm.global_ctors"));
    let mut reached = reachable_from(roots, mentioned);
    reached.retain(|&symbol| is_missing(symbol) && symbol.linkage() != Linkage::ExternalWeak);
    reached
}
