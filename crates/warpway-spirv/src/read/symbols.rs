//! Functions and variables as a linker sees them: their names, linkage and signatures.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use rspirv::spirv::{Decoration, FunctionControl, FunctionParameterAttribute, LinkageType, Op};

use super::decode::{self, Instruction};
use super::error::{Result, invalid, unsupported};
use super::function::Body;
use super::text::{list, quoted};
use super::types::{Kind, Type};
use super::{Entry, Reader};
use crate::notes;

/// What clang calls the body of a kernel that other functions call too.
const CALLED_KERNEL: &str = "__clang_ocl_kern_imp_";

pub(super) struct Symbol {
    pub(super) name: String,
    /// With its `@`.
    pub(super) text: Rc<str>,
    pub(super) linkage: Option<LinkageType>,
    /// It has no text of its own: another symbol of its name has.
    pub(super) is_shadow: bool,
}

impl Symbol {
    /// That of an entry point which is left out.
    fn shadow(name: &str) -> Symbol {
        Symbol {
            name: name.into(),
            text: format!("@{}", quoted(name)).into(),
            linkage: None,
            is_shadow: true,
        }
    }
}

/// A kernel is either its function, or a new function that calls it.
pub(super) struct Kernel {
    pub(super) name: String,
    /// The function of the entry point, which has the execution modes.
    pub(super) entry: u32,
    pub(super) is_wrapper: bool,
}

pub(super) struct Parameter {
    pub(super) id: u32,
    pub(super) ty: Type,
    pub(super) attributes: String,
    /// Those of the attributes that a call must repeat.
    pub(super) passing: String,
}

pub(super) struct Signature {
    pub(super) result: Type,
    pub(super) extension: String,
    pub(super) parameters: Vec<Parameter>,
}

/// The indices of a function's instructions, from `OpFunction` to just before its end.
pub(super) type Extent = Range<usize>;

impl<'a> Reader<'a> {
    pub(super) fn symbol(&self, id: u32) -> Result<&Symbol> {
        let Some(symbol) = self.symbols.get(&id) else {
            return invalid(format!("%{id} is not a function"));
        };
        self.spend(symbol.text.len()).map(|()| symbol)
    }

    fn linkage(&self, id: u32) -> Result<Option<(String, LinkageType)>> {
        let Some(words) = self.preamble.decorations(id, Decoration::LinkageAttributes).next()
        else {
            return Ok(None);
        };
        let (name, length) = decode::string(words)?;
        self.spend(name.len())?;
        match words.get(length).copied().and_then(LinkageType::from_u32) {
            Some(_) if name.is_empty() => Ok(None),
            Some(linkage) => Ok(Some((name, linkage))),
            None => invalid("the linkage type is unknown"),
        }
    }

    fn has_body(&self, function: &Extent) -> bool {
        self.instructions[function.clone()].iter().any(|it| it.op == Op::Label)
    }

    /// The function that `function` does nothing but pass its parameters to.
    fn wrapped(&self, function: &Extent) -> Option<u32> {
        let (mut parameters, mut rest) = (Vec::new(), Vec::new());
        for &it in &self.instructions[function.start + 1..function.end] {
            match it.op {
                Op::FunctionParameter => parameters.push(it.id),
                Op::Label | Op::Line | Op::NoLine => {}
                _ if self.is_ignored(it) => {}
                _ => rest.push(it),
            }
        }
        let [call, end] = rest[..] else { return None };
        let is_wrapper =
            call.op == Op::FunctionCall && call.from(1) == parameters && end.op == Op::Return;
        call.word(0).ok().filter(|_| is_wrapper)
    }

    /// Names every function and global variable, and decides which functions are kernels.
    pub(super) fn name_symbols(&mut self, functions: &[Extent], variables: &[usize]) -> Result<()> {
        let mut all: Vec<_> = functions.iter().map(|it| (it.start, self.has_body(it))).collect();
        let mut linked = HashMap::new();
        for at in variables.iter().copied().chain(functions.iter().map(|it| it.start)) {
            self.at = at;
            linked.extend(
                self.linkage(self.instructions[at].id)?.map(|it| (self.instructions[at].id, it)),
            );
        }
        let is_imported = |at: usize| {
            linked.get(&self.instructions[at].id).is_some_and(|it| it.1 == LinkageType::Import)
        };
        all.extend(variables.iter().map(|&at| (at, !is_imported(at))));
        self.find_kernels(functions, &mut linked)?;
        // Definitions come before the declarations that they answer, and local names come last.
        all.sort_by_key(|&(at, is_defined)| {
            (!linked.contains_key(&self.instructions[at].id), !is_defined)
        });
        for (at, is_defined) in all {
            self.at = at;
            let Instruction { id, op, .. } = self.instructions[at];
            if self.symbols.contains_key(&id) {
                continue;
            }
            let given = self
                .preamble
                .names
                .get(&id)
                .filter(|it| !it.is_empty() && !it.starts_with("llvm."));
            let (name, linkage, is_shadow) = match linked.remove(&id) {
                Some((name, _)) if name.starts_with("llvm.") && op == Op::Function => {
                    return unsupported(format!(
                        "the function `{}`, with a name of LLVM's own,",
                        name.escape_debug()
                    ));
                }
                Some((name, linkage)) => {
                    let is_shadow = !self.symbol_names.take(&name);
                    if is_shadow && is_defined && linkage != LinkageType::LinkOnceODR {
                        return invalid(format!("`{}` is exported twice", name.escape_debug()));
                    }
                    let is_local = is_defined && notes::is_local(&name);
                    (name, (!is_local).then_some(linkage), is_shadow)
                }
                None => (
                    self.symbol_names.claim(given.map_or("unnamed", String::as_str), id),
                    None,
                    false,
                ),
            };
            if is_defined || op != Op::Function {
                self.defined.insert(name.clone());
            }
            self.declared.insert(name.clone());
            self.symbols.insert(
                id,
                Symbol { text: format!("@{}", quoted(&name)).into(), name, linkage, is_shadow },
            );
        }
        Ok(())
    }

    /// LLVM's kernels cannot be called, and some producers export a kernel's body under the name of
    /// an entry point that only calls it.
    fn find_kernels(
        &mut self,
        functions: &[Extent],
        linked: &mut HashMap<u32, (String, LinkageType)>,
    ) -> Result<()> {
        let extents: HashMap<_, _> =
            functions.iter().map(|it| (self.instructions[it.start].id, it)).collect();
        let (mut calls, mut entries) = (HashMap::<u32, u32>::new(), HashSet::new());
        for call in self.instructions.iter().filter(|it| it.op == Op::FunctionCall) {
            *calls.entry(call.word(0).unwrap_or(0)).or_default() += 1;
        }
        let named = functions.iter().map(|it| self.instructions[it.start].id);
        let exported: HashMap<_, _> =
            named.filter_map(|id| Some((linked.get(&id)?.0.clone(), id))).collect();
        let points = std::mem::take(&mut self.preamble.entry_points);
        let mut uses = HashMap::<u32, u32>::new();
        points.iter().for_each(|it| *uses.entry(it.function).or_default() += 1);
        for point in points {
            self.at = point.at;
            let (entry, name) = (point.function, point.name);
            self.spend(extents.get(&entry).map_or(0, |it| it.len()))?;
            let Some(extent) = extents.get(&entry).filter(|it| self.has_body(it)) else {
                return invalid("the entry point is not a function with a body");
            };
            if name.is_empty() || name.starts_with("llvm.") || !entries.insert(name.clone()) {
                return invalid("the entry point needs a name of its own");
            }
            let is_alone = uses[&entry] == 1 && !calls.contains_key(&entry);
            if let Some(((which, priority), callee)) =
                notes::read_structor(&name).zip(self.wrapped(extent)).filter(|_| is_alone)
            {
                self.symbols.insert(entry, Symbol::shadow(&name));
                self.wrapped_structors.push((which, priority, callee));
                continue;
            }
            let (namesake, mut function) =
                (exported.get(&name).copied().filter(|&it| it != entry), entry);
            match namesake {
                Some(other) if !self.has_body(extents[&other]) => {
                    return invalid("the entry point has the name of an import");
                }
                Some(other)
                    if is_alone
                        && self.wrapped(extent) == Some(other)
                        && calls[&other] == 1
                        && !uses.contains_key(&other) =>
                {
                    self.symbols.insert(entry, Symbol::shadow(&name));
                    function = other;
                }
                Some(other) => drop(
                    linked.insert(other, (format!("{CALLED_KERNEL}{name}"), LinkageType::Export)),
                ),
                None => {}
            }
            let own = linked.get(&function).map(|it| it.0 == name);
            let is_wrapper = !is_alone || own == Some(false);
            if !is_wrapper {
                linked.entry(function).or_insert((name.clone(), LinkageType::Export));
            } else if own == Some(true) {
                linked.insert(function, (format!("{CALLED_KERNEL}{name}"), LinkageType::Export));
            }
            if is_wrapper {
                self.symbol_names.take(&name);
                self.defined.insert(name.clone());
            }
            self.kernels.entry(function).or_default().push(Kernel { name, entry, is_wrapper });
        }
        Ok(())
    }

    pub(super) fn signature(&mut self, function: &Extent) -> Result<Signature> {
        let it = self.instructions[function.start];
        self.at = function.start;
        let (ty, result) = (self.ty(it.word(1)?)?, self.ty(it.ty)?);
        let mut parameters = Vec::new();
        for at in function.clone().filter(|&at| self.instructions[at].op == Op::FunctionParameter) {
            self.at = at;
            parameters.push(self.parameter(self.instructions[at])?);
        }
        self.at = function.start;
        let given = || [&result].into_iter().chain(parameters.iter().map(|it| &it.ty));
        if !matches!(&ty.kind, Kind::Function(types) if types.iter().eq(given()))
            || matches!(result.kind, Kind::Opaque)
        {
            return invalid("the result and the parameters are not those of the function's type");
        }
        let attributes = self.preamble.decorations(it.id, Decoration::FuncParamAttr);
        let extension =
            self.passing(attributes.flatten().copied().filter(|&it| it < 2), &result)?;
        Ok(Signature { result, extension, parameters })
    }

    /// The attributes that say how an argument is passed.
    pub(super) fn passing(
        &self,
        attributes: impl Iterator<Item = u32>,
        ty: &Type,
    ) -> Result<String> {
        use FunctionParameterAttribute::*;
        for attribute in attributes.filter_map(FunctionParameterAttribute::from_u32) {
            match (attribute, &ty.kind) {
                (Zext, Kind::Int(_)) => return Ok(" zeroext".into()),
                (Sext, Kind::Int(_)) => return Ok(" signext".into()),
                (Sret, Kind::Pointer { pointee: None, .. }) => {}
                (ByVal | Sret, Kind::Pointer { .. }) => {
                    let (pointee, name) = (
                        self.typed_pointee(ty)?,
                        if attribute == ByVal { "byval" } else { "sret" },
                    );
                    return pointee.bytes().map(|_| format!(" {name}({pointee})"));
                }
                _ => {}
            }
        }
        Ok(String::new())
    }

    pub(super) fn parameter_has(&self, id: u32, attribute: FunctionParameterAttribute) -> bool {
        self.preamble.decorations(id, Decoration::FuncParamAttr).any(|it| it == [attribute as u32])
    }

    fn parameter(&self, it: Instruction<'a>) -> Result<Parameter> {
        use FunctionParameterAttribute::*;
        let (id, ty) = (it.id, self.ty(it.ty)?);
        let mut passing = self.passing(
            self.preamble.decorations(id, Decoration::FuncParamAttr).flatten().copied(),
            &ty,
        )?;
        let mut promises = String::new();
        if ty.space().is_some() {
            let has = |attribute| self.parameter_has(id, attribute);
            let flags = [
                (has(NoAlias) || self.preamble.has(id, Decoration::Restrict), " noalias"),
                (has(NoCapture), " captures(none)"),
                (has(NoReadWrite), " readnone"),
                (has(NoWrite) && !has(NoReadWrite), " readonly"),
            ];
            promises.extend(flags.iter().filter(|it| it.0).map(|it| it.1));
            if let Some(align) = self.alignment_of(id)? {
                *if has(ByVal) { &mut passing } else { &mut promises } +=
                    &format!(" align {align}");
            }
        }
        Ok(Parameter { id, ty, attributes: promises + &passing, passing })
    }

    pub(super) fn convention(&self) -> &'static str {
        if self.is_host() { "" } else { " spir_func" }
    }

    /// Adds the text of a function, and of the kernels that call it.
    pub(super) fn function(&mut self, extent: &Extent) -> Result<()> {
        self.at = extent.start;
        let it = self.instructions[extent.start];
        let Symbol { name, text, linkage, is_shadow } = self.symbol(it.id)?;
        if *is_shadow {
            return Ok(());
        }
        let (name, text, linkage) = (name.clone(), text.clone(), *linkage);
        let (signature, kernels) =
            (self.signatures[&it.id].clone(), self.kernels.remove(&it.id).unwrap_or_default());
        let (result, attributes) =
            (format!("{} {}", signature.extension, signature.result), self.attributes(it)?);
        let (parameters, mut out) = (list(self.parameters(&signature)?), String::new());
        self.marks.add(&mut out, it);
        for kernel in kernels.iter().filter(|it| it.is_wrapper) {
            let (metadata, name) =
                (self.kernel_metadata(kernel, &signature)?, quoted(&kernel.name));
            self.spend(2 * parameters.len() + text.len())?;
            let _ = writeln!(
                out,
                "define spir_kernel void @{name}({parameters}) convergent nounwind{metadata} {{\n  \
                 call{}{result} {text}({parameters})\n  ret void\n}}",
                self.convention()
            );
        }
        let (convention, metadata) = match kernels.iter().find(|it| !it.is_wrapper) {
            Some(kernel) => (" spir_kernel", self.kernel_metadata(kernel, &signature)?),
            None => (self.convention(), String::new()),
        };
        self.at = extent.start;
        if !kernels.is_empty() && !signature.result.is_void() {
            return invalid("a kernel cannot return a value");
        }
        let header = format!("{convention}{result} {text}({parameters}){attributes}{metadata}");
        let labelled = extent.clone().find(|&at| self.instructions[at].op == Op::Label);
        let _ = match labelled {
            None => writeln!(out, "declare{header}"),
            Some(first)
                if self.instructions[first..extent.end]
                    .iter()
                    .any(|it| it.op == Op::FunctionParameter) =>
            {
                return invalid("a parameter follows the first block");
            }
            Some(first) => {
                let has_line =
                    extent.start > 0 && self.instructions[extent.start - 1].op == Op::Line;
                let scope =
                    self.start_lines(&name, extent.start - usize::from(has_line)..extent.end);
                let blocks = self.blocks(first..extent.end, &signature.result)?;
                writeln!(out, "define{}{header}{scope} {{\n{blocks}}}", linkage_text(linkage))
            }
        };
        self.sections.functions += &out;
        self.body = Body::default();
        self.entries[extent.clone()].fill(Entry::Nothing);
        Ok(())
    }

    /// Any function of OpenCL may hold a barrier.
    fn attributes(&self, function: Instruction<'a>) -> Result<String> {
        let control = FunctionControl::from_bits_truncate(function.word(0)?);
        let mut text = String::from(if self.is_host() { "" } else { " convergent nounwind" });
        text += match () {
            _ if control.contains(FunctionControl::OPT_NONE_EXT) => " noinline optnone",
            _ if control.contains(FunctionControl::DONT_INLINE) => " noinline",
            _ if control.contains(FunctionControl::INLINE) => " alwaysinline",
            _ => "",
        };
        Ok(text)
    }
}

/// That of a definition.
pub(super) fn linkage_text(linkage: Option<LinkageType>) -> &'static str {
    match linkage {
        None => " internal",
        Some(LinkageType::LinkOnceODR) => " linkonce_odr",
        Some(_) => "",
    }
}
