//! OpenCL's types: the opaque structs that stood for images, samplers and events before there were
//! target extension types, and the names of types in a kernel's metadata.

use warpway_llvm::{Module, Type, TypeKind, Value};

const PRIVATE: u32 = 0;
const GLOBAL: u32 = 1;
const CONSTANT: u32 = 2;

/// What becomes of types such as `target("spirv.Image", ..)`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TargetTypes {
    Kept,
    /// Pointers to `%opencl.image2d_ro_t` and the like, where OpenCL C has the type.
    AsPointers,
    /// Pointers to `%spirv.Image._void_1_0_0_0_0_0_0` and the like.
    AsSpirvPointers,
}

impl TargetTypes {
    /// Chooses the names that agree with those of the module's builtins.
    pub(super) fn for_module(self, module: &Module) -> TargetTypes {
        let names_spirv_type = |function: &Value<'_>| {
            let name = function.name();
            ["Image__", "Sampler", "Event", "DeviceEvent", "Queue", "Pipe__", "ReserveId"]
                .iter()
                .any(|ty| name.contains(&format!("__spirv_{ty}")))
        };
        let is_spirv =
            self == TargetTypes::AsPointers && module.functions().iter().any(names_spirv_type);
        if is_spirv { TargetTypes::AsSpirvPointers } else { self }
    }

    /// The address space and the opaque struct of the pointer that stands for `ty`, if one does.
    pub(crate) fn as_pointer(self, ty: Type<'_>) -> Option<(u32, String)> {
        let target = ty.as_target_type().filter(|_| self != TargetTypes::Kept)?;
        let kind = target.name.strip_prefix("spirv.")?;
        let is_plain = target.types.iter().all(|ty| ty.is_void());
        let own = opencl_name(kind, &target.numbers).filter(|_| is_plain);
        let space = own.as_deref().map_or(GLOBAL, space_of);
        if let Some(own) = own.filter(|_| self == TargetTypes::AsPointers) {
            return Some((space, format!("opencl.{own}_t")));
        }
        let types = target.types.iter().map(|ty| match ty.kind() {
            TypeKind::Int(32) => "_int".to_owned(),
            TypeKind::Int(64) => "_long".to_owned(),
            _ => format!("_{ty}"),
        });
        let suffix: String =
            types.chain(target.numbers.iter().map(|it| format!("_{it}"))).collect();
        Some((
            space,
            if suffix.is_empty() { target.name } else { format!("{}.{suffix}", target.name) },
        ))
    }
}

/// The name, without `_t`, that OpenCL C has for a type of SPIR-V's.
fn opencl_name(kind: &str, numbers: &[u32]) -> Option<String> {
    let access = |number: u32| ["ro", "wo", "rw"].get(number as usize);
    let part = |flag: u32, word: &'static str| if flag == 1 { word } else { "" };
    Some(match (kind, numbers) {
        ("Image" | "SignedImage", &[shape, depth, arrayed, multisampled, 0, 0, how]) => {
            let shape = match shape {
                0 => "1d",
                1 => "2d",
                2 => "3d",
                5 => "1d_buffer",
                _ => return None,
            };
            let parts =
                [part(arrayed, "_array"), part(multisampled, "_msaa"), part(depth, "_depth")];
            format!("image{shape}{}_{}", parts.concat(), access(how)?)
        }
        ("Pipe", &[how]) => format!("pipe_{}", access(how)?),
        ("Sampler", []) => "sampler".into(),
        ("Event", []) => "event".into(),
        ("DeviceEvent", []) => "clk_event".into(),
        ("Queue", []) => "queue".into(),
        ("ReserveId", []) => "reserve_id".into(),
        _ => return None,
    })
}

/// Where clang keeps an object of the type that has this name, without `_t`.
pub(super) fn space_of(name: &str) -> u32 {
    match name {
        "sampler" => CONSTANT,
        "event" | "clk_event" | "queue" | "reserve_id" => PRIVATE,
        _ => GLOBAL,
    }
}

/// What a kernel's metadata says that a parameter points at.
pub(super) enum Described<'m> {
    Type(Type<'m>),
    Opaque(String),
}

/// What each parameter of a kernel points at, as far as its metadata says.
pub(super) fn describe(kernel: Value<'_>) -> Vec<Option<Described<'_>>> {
    let texts = |name: &str| -> Vec<String> {
        let operands = kernel.attachment(name).map(|node| node.operands()).unwrap_or_default();
        operands.into_iter().map(|it| it.and_then(|it| it.as_text()).unwrap_or_default()).collect()
    };
    let mut names = texts("kernel_arg_base_type");
    if names.is_empty() {
        names = texts("kernel_arg_type");
    }
    let (accesses, qualifiers) = (texts("kernel_arg_access_qual"), texts("kernel_arg_type_qual"));
    let describe = |(index, name): (usize, &String)| {
        let access = match accesses.get(index).map(String::as_str) {
            Some("write_only") => "wo",
            Some("read_write") => "rw",
            _ => "ro",
        };
        if qualifiers.get(index).is_some_and(|it| it.contains("pipe")) {
            return Some(Described::Opaque(format!("opencl.pipe_{access}_t")));
        }
        if let Some(pointee) = name.strip_suffix('*') {
            return number(kernel.module(), pointee.trim()).map(Described::Type);
        }
        Some(Described::Opaque(match name.strip_suffix("_t")? {
            image if image.starts_with("image") => format!("opencl.{image}_{access}_t"),
            "sampler" | "queue" | "clk_event" | "event" | "reserve_id" => format!("opencl.{name}"),
            _ => return None,
        }))
    };
    names.iter().enumerate().map(describe).collect()
}

/// A scalar or vector of OpenCL C: `uint`, `float4`, `float __attribute__((ext_vector_type(4)))`.
fn number<'m>(module: &'m Module, name: &str) -> Option<Type<'m>> {
    let (scalar, lanes) = match name.split_once(" __attribute__((ext_vector_type(") {
        Some((scalar, rest)) => (scalar, rest.strip_suffix(")))")?),
        None => name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len()),
    };
    let scalar = match scalar.trim_start_matches("unsigned ").trim_start_matches('u') {
        "char" | "bool" | "void" => module.int(8),
        "short" => module.int(16),
        "int" => module.int(32),
        "long" => module.int(64),
        "half" => module.half(),
        "float" => module.float(),
        "double" => module.double(),
        _ => return None,
    };
    match lanes {
        "" => Some(scalar),
        "2" | "3" | "4" | "8" | "16" => Some(scalar.vector(lanes.parse().ok()?)),
        _ => None,
    }
}
