//! Kernels in the bitcode of a Rust program.
//!
//! Each launch has left a marker constant (see `warpway`'s `linked.rs`): a `TypeId`, a name, an
//! entry that takes an array of words, a tree that says what the words are, whether it is a loop, and
//! whether it is only for the CPU or only for GPUs. The kernel made from it has a real parameter for each word, with the aliasing that the launch's borrows promise.

use std::collections::HashSet;

use warpway_image::Key;
use warpway_llvm::{Attribute, Builder, Context, Linkage, Module, Place, Value};

use super::units::{Units, read_lazily};
use super::{captures, hoist};
use crate::analysis::constants::Constant;
use crate::frontends::libraries::{cut_off_host, make_optional};
use crate::frontends::{COPIED, EMPTY, Resources};
use crate::ir::facts::{ELEMENT, KERNEL};
use crate::{Error, Program, Result, RustKernel, ir};

const MAGIC: &[u8; 16] = b"warpway kernel 2";
/// `warpway::linked::marker`, as it stands in the symbol of each function that returns a marker.
const MARKER: &str = "7warpway6linked6marker";
/// Values up to this size and alignment are parameters; larger ones go through memory.
const BY_VALUE: (u64, u64) = (1024, 16);

/// A leaf of the marker's tree.
struct Leaf {
    kind: u64,
    size: u64,
    align: u64,
}

const GROUP: u64 = 0;
const VALUE: u64 = 1;
const READ: u64 = 2;
const WRITE: u64 = 3;

/// The devices of a kernel that is not for all.
const CPU: u64 = 1;
const GPUS: u64 = 2;

/// Writes one module with every kernel of the program, and lists them.
pub(crate) fn gather(
    resources: &Resources,
    context: &Context,
    program: &Program,
) -> Result<Vec<RustKernel>> {
    let mut units = Units::new(context);
    for (folder, launches) in &program.crates {
        units.add(folder, |symbol| *launches && symbol.contains(MARKER))?;
    }
    let mut module = units.link()?;
    make_optional(&module);
    for marker in module.variables().into_iter().filter(|&it| is_marker(it)) {
        marker.set_name(&ir::own_name("marker"));
        marker.set_linkage(Linkage::External);
    }
    // The stubs are easier to replace once all their calls are plain ones.
    crate::frontends::remove_unwinding.apply(&mut module)?;
    super::leave_host_stubs.apply(&mut module)?;
    cut_off_host(&mut module)?;

    let (mut launches, mut seen) = (Vec::new(), HashSet::new());
    for marker in module.variables().into_iter().filter(|&it| is_marker(it)) {
        marker.set_linkage(Linkage::Internal);
        let (id, name, entry, leaves) = read_marker(marker).ok_or_else(|| {
            Error::Input(
                "cannot read a launch; use one version of `warpway` and `warpway-cli`".into(),
            )
        })?;
        if seen.insert(id) {
            let location = captures::definition(entry).and_then(|frame| frame.location);
            let [is_loop, devices] =
                [56, 64].map(|at| Constant::at(marker).and_then(|it| it.word(at)));
            launches.push((name, location, id, entry, leaves, is_loop == Some(1), devices));
        }
    }
    // Kernels of one name are numbered in this order, which must not be that of rustc's units.
    launches.sort_by_cached_key(|(name, location, id, ..)| {
        (name.clone(), location.as_ref().map(|at| (at.line, at.column)), *id)
    });

    let mut kernels = Vec::new();
    let mut taken: HashSet<_> = module.symbols().into_iter().map(Value::name).collect();
    for (name, location, id, entry, leaves, is_loop, devices) in launches {
        let shape = leaves.iter().flat_map(|leaf| [leaf.kind, leaf.size, leaf.align]);
        let fingerprint = Key::new(id, &name, shape).fingerprint;
        // `#[kernel]` is named by a function within it.
        let name = name.replace(warpway_device::abi::KERNEL_FUNCTION, "");
        let (mut plan, problems) = captures::describe(entry, &name)?;
        hoist::choose(&mut plan);
        plan.is_for_cpu = devices == Some(CPU);
        let plan = Some(plan).filter(|plan| is_loop || !plan.layout(0).fields.is_empty());
        let stem = ir::identifier(&name);
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut symbols = [stem.clone()].into_iter().chain(numbered);
        let symbol = symbols.find(|it| taken.insert(it.clone())).unwrap_or_default();
        build_kernel(&symbol, entry, &leaves);
        let path = program.output.clone();
        kernels.push(RustKernel {
            path,
            symbol,
            name,
            id,
            fingerprint,
            location,
            is_loop,
            is_for_gpus: devices == Some(GPUS),
            plan: plan.map(Box::new),
            problems,
        });
    }
    super::keep_line_tables.apply(&mut module)?;
    super::feature_caches::mark_set_by_host(resources, || units.as_library(), &module)?;
    std::fs::write(&program.output, module.to_bitcode())
        .map_err(|it| Error::io("write", &program.output, it))?;
    Ok(kernels)
}

/// One kernel out of what [`gather`] wrote.
pub(crate) fn load(context: &Context, kernel: &RustKernel) -> Result<Module> {
    let source = read_lazily(context, &kernel.path)?;
    make_optional(&source);
    let missing = || Error::Input(format!("{} lacks `{}`", kernel.path.display(), kernel.name));
    source.function(&kernel.symbol).ok_or_else(missing)?.set_linkage(Linkage::External);
    let mut module = context.module(&kernel.symbol);
    module.link(source)?;
    if let Some(plan) = kernel.plan.as_ref().filter(|plan| !plan.hoisted.is_empty()) {
        hoist::declare(&module, plan);
        crate::passes::drop_unused.apply(&mut module)?;
    }
    // These are numbered through the whole crate, so their names would change with other code.
    let is_anonymous = |it: &Value<'_>| it.is_read_only() && !it.address_matters();
    for constant in module.variables().into_iter().filter(is_anonymous) {
        if !constant.is_declaration() && !constant.name().starts_with("_R") {
            constant.set_linkage(Linkage::Private);
            constant.set_name("");
        }
    }
    // So would the place of inline assembly, which counts the bytes of every source file.
    module.instructions().into_iter().for_each(|it| it.set_tag("srcloc", false));
    super::settle_padding.apply(&mut module)?;
    // Rustc names no values. By their names the explorer follows them from one stage to the next.
    module.run_passes("function(instnamer)", None)?;
    Ok(module)
}

fn is_marker(variable: Value<'_>) -> bool {
    let value =
        variable.initializer().filter(|it| it.ty().kind() == warpway_llvm::TypeKind::Struct);
    value.and_then(|it| it.member(0)?.as_bytes()).is_some_and(|bytes| bytes == MAGIC)
}

fn read_marker(marker: Value<'_>) -> Option<([u8; 16], String, Value<'_>, Vec<Leaf>)> {
    let marker = Constant::at(marker)?;
    let id = marker.bytes(16, 16)?.try_into().ok()?;
    let mut leaves = Vec::new();
    read_tree(&marker.follow(48)?, &mut leaves)?;
    let entry = marker.function(40)?;
    Some((id, returned_text(marker.function(32)?)?, entry, leaves))
}

/// The text that an instance of `type_name` returns.
fn returned_text(function: Value<'_>) -> Option<String> {
    fn text(value: Value<'_>) -> Option<Vec<u8>> {
        value.as_bytes().or_else(|| value.operands().filter(|it| it.is_constant()).find_map(text))
    }
    String::from_utf8(function.instructions().into_iter().find_map(text)?).ok()
}

fn read_tree(node: &Constant<'_>, leaves: &mut Vec<Leaf>) -> Option<()> {
    const NODE_SIZE: u64 = 40;
    let kind = node.word(0)?;
    if kind != GROUP {
        leaves.push(Leaf { kind, size: node.word(8)?, align: node.word(16)? });
        return Some(());
    }
    (0..node.word(32)?)
        .try_for_each(|index| read_tree(&node.follow(24)?.advanced(index * NODE_SIZE), leaves))
}

fn build_kernel(symbol: &str, entry: Value<'_>, leaves: &[Leaf]) {
    let module = entry.module();
    let types = leaves.iter().flat_map(|leaf| match leaf {
        Leaf { kind: VALUE, size: 0, .. } => vec![],
        Leaf { kind: VALUE, .. } => vec![module.ptr()],
        _ => vec![module.ptr(), module.int(64)],
    });
    let kernel = module.add_function(symbol, module.void().function(&types.collect::<Vec<_>>()));
    KERNEL.put_on(kernel);
    let builder = Builder::at_end(kernel.add_block("start"));

    let mut parameters = (0..).zip(kernel.parameters());
    let (mut words, mut empty) = (Vec::new(), Vec::new());
    for leaf in leaves {
        if leaf.kind == VALUE && leaf.size == 0 {
            empty.push(words.len());
            words.push(module.ptr().constant(leaf.align));
            continue;
        }
        let (index, address) = parameters.next().expect("each leaf has its parameters");
        let add = |attribute| kernel.add_attribute(Place::Parameter(index), attribute);

        words.push(address);
        add(Attribute::Number("align", leaf.align));
        add(Attribute::Flag("noundef"));
        if matches!(leaf.kind, VALUE | READ | WRITE) {
            add(Attribute::Flag("noalias"));
        }
        if matches!(leaf.kind, VALUE | READ) {
            add(Attribute::Flag("readonly"));
        }
        if leaf.kind != VALUE {
            let (next, length) = parameters.next().expect("each leaf has its parameters");
            add(Attribute::Flag("nonnull"));
            kernel.add_attribute(Place::Parameter(next), Attribute::Flag("noundef"));
            address.set_name("buffer");
            length.set_name("length");
            ELEMENT.set(address, &leaf.size);
            words.push(builder.cast(warpway_llvm::Opcode::IntToPtr, length, module.ptr()));
        } else if leaf.size <= BY_VALUE.0 && leaf.align <= BY_VALUE.1 {
            address.set_name("value");
            add(Attribute::Typed("byval", module.bytes(leaf.size)));
        } else {
            add(Attribute::Number("dereferenceable", leaf.size));
            COPIED.set(address, &(leaf.size, leaf.align));
        }
    }
    EMPTY.set(kernel, &empty);
    let array = builder.alloca(module.ptr().array(words.len() as u64), 8);
    for (index, word) in (0..).zip(words) {
        builder.store(word, builder.offset(array, 8 * index), 8);
    }
    builder.call(entry, &[array]);
    builder.ret(None);
}
