//! Metal's side of the emulator: from a written library to a module, what the driver would not
//! take in it, and its parameters as the metadata describes them.

mod functions;

use warpway_emulator::address::{REGION, Space};
use warpway_emulator::{Buffer, Family, Field, Op, Program, Query, Variable};
use warpway_image::MetalCode;
use warpway_llvm::Metadata;
use warpway_llvm::{Context, Module, Opcode, Ordering, Type, TypeKind, Value};
use warpway_metallib::Library;

use super::code::{Address, Register};
use super::constants::shared_address;
use super::function::Body;
use super::invalid;
use super::vendor::space;
use crate::Result;
use crate::analysis::graph::{callees, cycle_heads};
pub(super) use functions::call;

const MOST_BUFFERS: u64 = 31;

/// The module of a library's one kernel.
pub(super) fn load(context: &Context, bytes: &[u8]) -> Result<Module> {
    let library = Library::from_bytes(bytes).map_err(|error| invalid(error.to_string()))?;
    let [function] = library.functions() else {
        return Err(invalid("the library has not just one function".into()));
    };
    let module = context.parse(function.name(), function.module())?;
    module.verify()?;
    let kernel = module.function(function.name()).filter(|&it| entry(it).is_some());
    match kernel.filter(|it| function.is_kernel() && !it.is_local()) {
        Some(kernel) => check(kernel)?,
        None => return Err(invalid(format!("`{}` is no kernel", function.name()))),
    }
    Ok(module)
}

/// The node of `air.kernel` that describes `function`.
pub(super) fn entry(function: Value<'_>) -> Option<Metadata<'_>> {
    let mut entries = function.module().named_metadata("air.kernel").into_iter();
    entries.find(|entry| entry.operand(0).and_then(Metadata::as_value) == Some(function))
}

/// Fails on what the driver is known to refuse, crash on, or get wrong.
pub(super) fn check(kernel: Value<'_>) -> Result<()> {
    let module = kernel.module();
    let is_foreign = |ty: Type<'_>| match ty.kind() {
        TypeKind::Int(bits) => ![1, 8, 16, 32, 64].contains(&bits),
        kind => matches!(kind, TypeKind::Float(64..)),
    };
    let is_byte_offset = |it: Value<'_>| {
        it.is(Opcode::GetElementPtr)
            && it.operands().count() == 2
            && it.indexed_type() == module.int(8)
    };
    for it in module.instructions() {
        let why = match it.opcode() {
            _ if it.operands().chain([it]).any(|it| it.ty().any(&is_foreign)) => {
                "has a type that Metal lacks"
            }
            _ if it.operands().chain([it]).any(|it| it.is(Opcode::AddrSpaceCast)) => {
                "casts between address spaces"
            }
            _ if it.ordering() != Ordering::NotAtomic => {
                "is an atomic of LLVM's, on which the driver aborts"
            }
            _ if is_byte_offset(it) && is_byte_offset(uncast(it.operand(0))) => {
                "is a chain of byte offsets, through which the driver loses accesses"
            }
            Some(Opcode::Unreachable) => "would be a trap",
            Some(Opcode::Load) if it.ty().kind() == TypeKind::Struct => "loads a whole struct",
            Some(Opcode::Alloca)
                if it.block() != it.parent().entry() || !it.operand(0).is_constant() =>
            {
                "is a stack slot of no fixed size"
            }
            Some(Opcode::Call) if it.called_function().is_none_or(Value::is_intrinsic) => {
                "calls no function of AIR's or of the module's"
            }
            Some(Opcode::Call) if it.has("noreturn") || it.callee().has("noreturn") => {
                "never returns"
            }
            _ => continue,
        };
        return Err(invalid(format!("`{it}` {why}")));
    }
    if let Some(function) = cycle_heads([kernel], callees).first() {
        return Err(invalid(format!("`{}` is recursive", function.name())));
    }
    for variable in module.variables() {
        if !matches!(space(Family::Metal, variable.ty())?, Space::Constant | Space::Shared)
            || variable.is_declaration()
        {
            return Err(invalid(format!(
                "`{}` is neither a constant nor a threadgroup's",
                variable.name()
            )));
        }
    }
    Ok(())
}

fn uncast(mut pointer: Value<'_>) -> Value<'_> {
    while pointer.is(Opcode::BitCast) {
        pointer = pointer.operand(0);
    }
    pointer
}

/// The node that describes one parameter: its index, then keys, most followed by a value.
struct Description<'m>(Vec<Metadata<'m>>);

impl<'m> Description<'m> {
    fn position(&self, key: &str) -> Option<usize> {
        self.0.iter().position(|it| it.as_text().is_some_and(|text| text == key))
    }

    fn get(&self, key: &str) -> Option<Metadata<'m>> {
        self.0.get(self.position(key)? + 1).copied()
    }
}

/// Gives each of the kernel's parameters the value that its metadata asks for.
pub(super) fn bind<'m>(body: &mut Body<'_, 'm>, kernel: Value<'m>) -> Result<Vec<Buffer>> {
    let nodes =
        entry(kernel).and_then(|it| it.operand(2)).map(Metadata::operands).unwrap_or_default();
    let mut buffers = Vec::new();
    for (index, parameter) in kernel.parameters().into_iter().enumerate() {
        let node = nodes.get(index).copied().flatten().map(Metadata::operands).unwrap_or_default();
        let description = Description(node.into_iter().flatten().collect());
        let parts = match &description.0[..] {
            [number, kind, ..] if number.as_u64() == Some(index as u64) => match kind.as_text() {
                Some(kind) if kind == "air.buffer" => {
                    buffer(body, parameter, &description, &mut buffers)
                }
                kind => kind.and_then(|kind| position(body, parameter, &kind, &description)),
            },
            _ => None,
        };
        let parts =
            parts.ok_or_else(|| invalid(format!("the metadata does not fit `{parameter}`")))?;
        body.values.insert(parameter, parts);
    }
    Ok(buffers)
}

fn buffer(
    body: &mut Body<'_, '_>,
    parameter: Value<'_>,
    description: &Description<'_>,
    buffers: &mut Vec<Buffer>,
) -> Option<Vec<Register>> {
    let number = |key| description.get(key)?.as_u64();
    let index = number("air.location_index").filter(|&index| index < MOST_BUFFERS)? as u32;
    let declared = TypeKind::Pointer(number("air.address_space")? as u32);
    match space(Family::Metal, parameter.ty()).ok().filter(|_| parameter.ty().kind() == declared)? {
        Space::Shared if index == 0 => {
            let address = shared_address(Family::Metal, body.symbols.shared.len());
            return Some(vec![body.code.number(address)]);
        }
        Space::Global if buffers.iter().all(|it| it.index != index) => {}
        _ => return None,
    }
    let parts = description.get("air.struct_type_info").map(Metadata::operands).unwrap_or_default();
    let field = |parts: &[Option<Metadata<'_>>]| {
        let &[Some(offset), Some(size), Some(count), _, Some(name)] = parts else { return None };
        let size = size.as_u64()? * count.as_u64()?.max(1);
        Some(Field { name: name.as_text()?, offset: offset.as_u64()? as u32, size: size as u32 })
    };
    buffers.push(Buffer {
        name: description.get("air.arg_name")?.as_text()?,
        index,
        size: number("air.arg_type_size")? as u32,
        writable: description.position("air.read").is_none(),
        fields: parts.chunks(5).map(field).collect::<Option<_>>()?,
    });
    let base = body.code.op(Op::Query, 64, [Query::Arguments as u32]);
    let at = Address { space: Space::Constant, base, align: 8, offset: 8 * u64::from(index) };
    Some(body.code.load(&body.symbols.layout, parameter.ty(), at))
}

fn position(
    body: &mut Body<'_, '_>,
    parameter: Value<'_>,
    kind: &str,
    description: &Description<'_>,
) -> Option<Vec<Register>> {
    let (ty, code) = (parameter.ty(), &mut body.code);
    let name = if ty.len() == 0 { "uint".into() } else { format!("uint{}", ty.len()) };
    let fits = ty.scalar().kind() == TypeKind::Int(32) && ty.len() <= 3;
    description.get("air.arg_type_name")?.as_text().filter(|it| fits && *it == name)?;
    let lane = |dimension: u32| {
        let mut ask = |query: Query| code.op(Op::Query, 64, [query as u32, dimension]);
        Some(match kind.strip_prefix("air.")? {
            "thread_position_in_grid" => {
                let terms = [Query::LocalId, Query::GroupId, Query::GroupSize].map(ask);
                code.op(Op::MulAdd, 32, terms)
            }
            "thread_position_in_threadgroup" => ask(Query::LocalId),
            "threadgroup_position_in_grid" => ask(Query::GroupId),
            "threads_per_threadgroup" => ask(Query::GroupSize),
            "threadgroups_per_grid" => ask(Query::GroupCount),
            "thread_index_in_threadgroup" if ty.len() == 0 => ask(Query::Index),
            _ => return None,
        })
    };
    (0..ty.len().max(1) as u32).map(lane).collect()
}

/// Adds the one thing that a host has beside the library: the first value of the variables' buffer.
pub(super) fn add_variables(program: &mut Program, code: MetalCode) {
    if code.variables.is_empty() {
        return;
    }
    let (mut bytes, from_first) = (code.variables, program.variables.len() as u64 * REGION);
    for &offset in &code.relocations {
        let word = bytes[offset as usize..].first_chunk_mut().expect("it is a word");
        *word = u64::from_le_bytes(*word).wrapping_add(from_first).to_le_bytes();
    }
    let relocations = code.relocations.into_iter().map(|offset| offset as u32).collect();
    let name = "variables".into();
    program.variables.push(Variable {
        name,
        space: Space::Global,
        writable: true,
        bytes,
        relocations,
    });
}
