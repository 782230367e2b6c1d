//! LLVM to SPIR-V. The writer never changes a module, and has two goals.
//!
//! - For the `spirv` **target** it takes scalar code with flat pointers, is told where each points,
//!   and writes only what two kernels reach, in forms that every driver takes.
//! - A **translation** keeps every function, its linkage and its types.
//!
//! Either way a value is held in whatever type it was made with, and cast where a use wants another.

mod atomics;
mod builtins;
mod calls;
mod constants;
mod enqueue;
mod function;
mod images;
mod instructions;
mod kernels;
mod memory;
mod module;
mod operations;
mod shader;
mod spaces;
mod types;
mod values;
mod variables;

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use rspirv::binary::{Assemble, Disassemble};
use rspirv::dr;
use rspirv::spirv::{Capability, Word};
use warpway_llvm::{Layout, Module, Place, TypeKind, Value};
use warpway_typed::{Fixed, Pointees, Types};

pub use self::calls::has_intrinsic;
use self::function::{Body, Instance};
pub use self::shader::{ShaderCall, ShaderModule, ShaderPlan, disassemble, write_shader};
pub use self::spaces::{Kernels, Primitive, Primitives, Space};
pub use self::types::has_type;
use crate::{Version, WriteOptions, notes};

/// Something that cannot be written as SPIR-V.
#[derive(Debug, thiserror::Error)]
#[error("{}{}", .why, .place.as_deref().unwrap_or_default())]
pub struct Unsupported {
    why: String,
    place: Option<String>,
}

type Result<T> = std::result::Result<T, Unsupported>;

fn refuse<T>(why: String) -> Result<T> {
    Err(Unsupported { why, place: None })
}

pub(crate) fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    refuse(format!("SPIR-V has nothing for `{}`", what.to_string().trim()))
}

/// A SPIR-V module.
pub struct Written(dr::Module);

/// A value, and its type.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Held {
    id: Word,
    ty: Word,
}

enum Goal<'m> {
    Target(Pointees<'m>, &'m dyn Kernels<'m>),
    Translation(Rc<Types<'m>>),
}

struct Writer<'m> {
    llvm: &'m Module,
    layout: Layout,
    goal: Goal<'m>,
    primitives: Primitives,
    /// The width of a pointer.
    size_bits: u32,
    /// Whether functions with the names of OpenCL C's builtins are those.
    is_opencl: bool,
    /// Whether address space 0 is all memory, and not only private memory.
    is_flat: bool,
    /// Whether any call is indirect.
    calls_pointers: bool,
    out: module::Output,
    types: types::Table<'m>,
    variables: variables::Variables<'m>,
    instances: HashMap<Value<'m>, Vec<Instance<'m>>>,
    pending: VecDeque<Instance<'m>>,
    body: Body<'m>,
}

/// Writes the functions `entries` as kernels of SPIR-V 1.2, with all that they reach. Their pointer
/// parameters point to global memory, unless they are `byval` or in space 3.
///
/// This takes only the subset that the compiler's legaliser leaves:
///
/// - Values are `i1` (logic only), `i8` to `i64`, `float`, `double` and pointers.
/// - A `getelementptr` has one index, an `i64`. There are no constant expressions.
/// - Variables hold bytes. Stack slots have a fixed size, and nothing recurses.
/// - Atomics are on `i32` or `i64`, and the only undefined functions are the
///   [`Primitive`]s and the intrinsics that OpenCL has.
/// - Address space 0 is the host's flat one, and space 3 is shared memory.
pub fn write<'m>(
    entries: &[Value<'m>],
    primitives: Primitives,
    kernels: &'m dyn Kernels<'m>,
) -> Result<Written> {
    let Some(first) = entries.first() else { return unsupported("a module without a kernel") };
    let (llvm, extensions) = (first.module(), "-all".parse().expect("this is the syntax"));
    let goal = Goal::Target(Pointees::of(llvm), kernels);
    let mut writer =
        Writer::new(llvm, goal, primitives, &WriteOptions { max_version: Version(2), extensions });
    writer.require_version(2, "a kernel");
    writer.is_flat = kernels.has_generic_pointers();
    for &function in entries {
        let space = |(index, parameter)| match function.byval_type(Place::Parameter(index)) {
            Some(_) => Space::Private,
            None => Space::declared(parameter).unwrap_or(Space::Global),
        };
        let kernel =
            writer.instance(function, (0..).zip(function.parameters()).map(space).collect(), true);
        writer.drain()?;
        writer.entry_point(&kernel)?;
    }
    writer.finish()
}

/// Writes a whole module. With a `spir` or `spirv` triple it is OpenCL's, as it is with none and
/// their calling conventions. Any other is the host's.
///
/// The type of each register must pass [`has_type`], and each intrinsic [`has_intrinsic`]. Atomics
/// are on 32 or 64 bits, and nothing unwinds.
pub fn translate(
    module: &Module,
    primitives: Primitives,
    options: &WriteOptions,
) -> Result<Written> {
    let types = Types::recover(module, &Fixed::default());
    let mut writer = Writer::new(module, Goal::Translation(types.into()), primitives, options);
    if !matches!(writer.size_bits, 32 | 64) || module.layout_text().starts_with('E') {
        return unsupported(module.layout_text());
    } else if !module.assembly().is_empty() {
        return unsupported("module asm");
    }
    let is_spir =
        |it: &Value<'_>| matches!(it.convention(), function::SPIR_FUNC | function::SPIR_KERNEL);
    writer.is_opencl = module.triple().starts_with("spir")
        || module.triple().is_empty() && module.functions().iter().any(is_spir);
    let is_private =
        |it: &Value<'_>| it.ty().kind() == TypeKind::Pointer(0) && variables::is_data(*it);
    writer.is_flat = !writer.is_opencl || module.variables().iter().any(is_private);
    writer.calls_pointers =
        module.instructions().iter().any(|it| it.is_call() && it.called_function().is_none());
    if !writer.is_opencl {
        writer.string(&notes::host(&module.triple(), &module.layout_text()));
    }
    writer.all_variables()?;
    writer.all_functions()?;
    writer.source();
    writer.finish()
}

impl<'m> Writer<'m> {
    fn new(
        llvm: &'m Module,
        goal: Goal<'m>,
        primitives: Primitives,
        options: &WriteOptions,
    ) -> Writer<'m> {
        let layout = llvm.layout();
        let mut writer = Writer {
            size_bits: 8 * layout.size(llvm.ptr()) as u32,
            llvm,
            layout,
            goal,
            primitives,
            is_opencl: false,
            is_flat: true,
            calls_pointers: false,
            out: module::Output::new(options),
            types: Default::default(),
            variables: Default::default(),
            instances: HashMap::new(),
            pending: VecDeque::new(),
            body: Body::default(),
        };
        writer.require(Capability::Addresses);
        writer.require(Capability::Kernel);
        writer
    }

    fn is_target(&self) -> bool {
        matches!(self.goal, Goal::Target(..))
    }

    /// The recovered types, which only a translation has.
    fn recovered(&self) -> Option<Rc<Types<'m>>> {
        if let Goal::Translation(types) = &self.goal { Some(types.clone()) } else { None }
    }

    /// Writes the functions that have been asked for, and those that they ask for.
    fn drain(&mut self) -> Result<()> {
        while let Some(instance) = self.pending.pop_front() {
            self.at(instance.function, |writer| writer.function(&instance))?;
        }
        Ok(())
    }

    /// Says of whatever goes wrong in `work` that it was at an instruction or a symbol.
    fn at<T>(&mut self, place: Value<'m>, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = work(self).and_then(|it| self.out.refusal.take().map_or(Ok(it), refuse));
        result.map_err(|mut error| {
            let text = place.is_instruction().then(|| place.to_string().trim().to_owned());
            error.place.get_or_insert_with(|| match text {
                Some(text) if !error.why.contains(&text) => {
                    format!(", at `{text}` in `{}`", place.parent().name())
                }
                Some(_) => format!(", in `{}`", place.parent().name()),
                None => format!(", in `{}`", place.name()),
            });
            error
        })
    }
}

impl Written {
    /// The binary form.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.assemble().into_iter().flat_map(u32::to_le_bytes).collect()
    }

    /// The text form.
    pub fn to_text(&self) -> String {
        self.0.disassemble() + "\n"
    }
}
