//! Gives the module AIR's triple and data layout, and the metadata from which Metal learns its
//! versions and what each parameter is. The form is that of Apple's own compiler.
//!
//! ```text
//! before:  define void @k(ptr addrspace(1) %argument_0)
//! after:   !air.kernel = !{!{ptr @k, !{}, !{!{i32 0, !"air.buffer", !"air.location_index", i32 0, ..}}}}
//! ```

use std::fmt::Write;

use warpway_image::{Binding, Bound};
use warpway_llvm::{Module, Place, Type, TypeKind, Value};
use warpway_metallib::Release;
use warpway_typed::Pointees;

use crate::Result;
use crate::ir::facts::{GROUP_LIMIT, KERNEL};
use crate::ir::{self, Fact, Space};

const LAYOUT: &str = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-\
    v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-\
    v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32";
const LIMITS: [(&str, u32); 6] = [
    ("device_buffers", 31),
    ("constant_buffers", 31),
    ("threadgroup_buffers", 31),
    ("textures", 128),
    ("read_write_textures", 8),
    ("samplers", 16),
];
const OPTIONS: [&str; 3] = ["denorms_disable", "fast_math_disable", "framebuffer_fetch_enable"];
/// On a parameter: what the metadata calls it. LLVM may change a value's name.
const NAME: Fact<String> = Fact::new("name");

/// What the metadata calls a value.
pub(super) fn name_of(value: Bound) -> String {
    match value {
        Bound::Argument(number) => format!("argument_{number}"),
        Bound::State(slot) => format!("state_{slot}"),
        _ => format!("{value:?}").to_lowercase(),
    }
}

/// Says that a parameter is the buffer or the position called `name`, and returns it.
pub(super) fn name_parameter<'m>(parameter: Value<'m>, name: &str) -> Value<'m> {
    NAME.set(parameter, &name.into());
    parameter.set_name(name);
    parameter
}

/// Only scalars and arrays of them are left, which both data layouts agree on.
pub(super) fn annotate(module: &mut Module) -> Result<()> {
    let (kernel, release, bindings) =
        (ir::kernel(module), super::release(module), super::bindings(module));
    let (name, metadata, variables) =
        (kernel.name(), metadata(module, release, &bindings), super::VARIABLES.of(kernel));
    for function in module.functions() {
        for place in
            (0..function.parameters().len() as u32).map(Place::Parameter).chain([Place::Function])
        {
            let keys = function.text_attributes(place).into_iter().map(|it| it.0);
            keys.filter(|key| *key != KERNEL.key() && key != "no-builtins")
                .for_each(|key| function.remove_attribute(place, &key));
        }
    }
    super::BINDINGS.set(kernel, &bindings);
    variables.inspect(|variables| super::VARIABLES.set(kernel, variables));
    let ([major, minor], macos) = (release.air(), release.macos());
    let processor = if macos >= 26 { format!("air64_v{major}{minor}") } else { "air64".into() };
    module.set_target(&format!("{processor}-apple-macosx{macos}.0.0"), LAYOUT)?;
    module.set_name(&name);
    // The C API cannot remove the host's named metadata, or its lists of constructors, which are empty.
    let mut text = String::new();
    for line in module.to_text().lines() {
        let is_named =
            line.strip_prefix('!').is_some_and(|it| !it.starts_with(|c: char| c.is_ascii_digit()));
        if line.starts_with('@') && line.contains(" addrspace(3) global ") {
            // That is how Apple's compiler says that threadgroup memory has no first value.
            text += &(line.replace("] poison", "] undef") + "\n");
        } else if !is_named && !line.starts_with("@llvm.") {
            text.extend([line, "\n"]);
        }
    }
    *module = module.context().parse(&name, (text + &metadata).as_bytes())?;
    Ok(())
}

/// What each pointer parameter of the kernel and of AIR's functions must point to.
pub(super) fn pointees<'m>(module: &'m Module, bindings: &[Binding]) -> Vec<(Value<'m>, Type<'m>)> {
    let (recovered, buffers) =
        (Pointees::of(module), bindings.iter().filter(|it| it.offset.is_none()));
    let pointee = |(parameter, binding): (Value<'m>, &Binding)| match (
        binding.size,
        recovered.get(parameter),
    ) {
        (0, ty) => (parameter, ty),
        (size, _) => (parameter, module.bytes(size)),
    };
    let mut pointees: Vec<_> =
        ir::kernel(module).parameters().into_iter().zip(buffers).map(pointee).collect();
    for function in module.functions().into_iter().filter(|it| it.is_declaration()) {
        let (pointers, values): (Vec<_>, Vec<_>) =
            function.parameters().into_iter().partition(|it| it.ty().is_pointer());
        // Each loads what it returns, or else stores its first value.
        let result = Some(function.content_type().result()).filter(|it| !it.is_void());
        let ty = result.or(values.first().map(|it| it.ty()));
        pointees.extend(pointers.into_iter().zip(ty.into_iter().cycle()));
    }
    pointees
}

fn metadata(module: &Module, release: Release, bindings: &[Binding]) -> String {
    let mut flags = vec![
        format!("i32 2, !\"SDK Version\", [2 x i32] [i32 {}, i32 0]", release.macos()),
        "i32 1, !\"wchar_size\", i32 4".into(),
        "i32 7, !\"frame-pointer\", i32 2".into(),
    ];
    flags.extend(LIMITS.map(|(what, most)| format!("i32 7, !\"air.max_{what}\", i32 {most}")));
    let version = |[major, minor]: [u16; 2]| format!("i32 {major}, i32 {minor}, i32 0");
    let lists = [
        ("llvm.module.flags", flags),
        ("llvm.ident", vec![format!("!\"Warpway {}\"", env!("CARGO_PKG_VERSION"))]),
        ("air.version", vec![version(release.air())]),
        ("air.language_version", vec![format!("!\"Metal\", {}", version(release.language()))]),
        ("air.compile_options", OPTIONS.map(|it| format!("!\"air.compile.{it}\"")).into()),
        ("air.kernel", vec![kernel(module, bindings)]),
    ];
    // A list can only name its nodes, and these numbers are past those that the module has.
    let (mut text, mut numbers) = (String::new(), 1u32 << 30..);
    for (name, nodes) in lists {
        let mut listed = Vec::new();
        for (node, number) in nodes.iter().zip(&mut numbers) {
            _ = writeln!(text, "!{number} = !{{{node}}}");
            listed.push(format!("!{number}"));
        }
        _ = writeln!(text, "!{name} = !{{{}}}", listed.join(", "));
    }
    text
}

fn kernel(module: &Module, bindings: &[Binding]) -> String {
    let (kernel, pointees) = (ir::kernel(module), pointees(module, bindings));
    let mut buffers = bindings.iter().filter(|it| it.offset.is_none()).zip(pointees);
    let describe = |(index, parameter): (u32, Value<'_>)| {
        let place = Place::Parameter(index);
        let name = NAME.of(parameter).expect("each is named");
        let kind = match buffers.next() {
            Some((binding, (_, pointee))) => {
                let is_written =
                    !["readonly", "readnone"].iter().any(|it| kernel.has_attribute(place, it));
                buffer(binding, pointee, is_written, bindings)
            }
            None => format!(
                "!\"air.{name}\", !\"air.arg_type_name\", !\"{}\"",
                type_name(parameter.ty())
            ),
        };
        format!("!{{i32 {index}, {kind}, !\"air.arg_name\", !\"{name}\"}}")
    };
    let parameters: Vec<_> = (0..).zip(kernel.parameters()).map(describe).collect();
    let limit = GROUP_LIMIT
        .of(ir::kernel(module))
        .map(|it| format!(", !{{!\"air.max_work_group_size\", i32 {}}}", it.min(1024)));
    format!(
        "ptr @{}, !{{}}, !{{{}}}{}",
        kernel.name(),
        parameters.join(", "),
        limit.unwrap_or_default()
    )
}

fn buffer(binding: &Binding, pointee: Type<'_>, is_written: bool, all: &[Binding]) -> String {
    let (module, index) = (pointee.module(), binding.index);
    let space = if binding.value == Bound::Shared { Space::Shared } else { Space::Global } as u32;
    let (size, access) =
        (module.layout().size(pointee), if is_written { "read_write" } else { "read" });
    let (align, ty) = match binding.size {
        0 => (size, type_name(pointee)),
        _ => (16, ir::own_identifier(name_of(binding.value))),
    };
    // Each field is its offset, the size of an element, their count if it is an array, and names.
    let field = |field: &Binding| {
        let (offset, is_number) = (field.offset?, field.size.is_power_of_two() && field.size <= 8);
        let (size, count) =
            if is_number && offset % field.size == 0 { (field.size, 0) } else { (1, field.size) };
        let (ty, name) = (type_name(module.int(8 * size as u32)), name_of(field.value));
        Some(format!("i32 {offset}, i32 {size}, i32 {count}, !\"{ty}\", !\"{name}\""))
    };
    let fields = match binding.value {
        Bound::Block => format!(
            "!\"air.struct_type_info\", !{{{}}}, ",
            all.iter().filter_map(field).collect::<Vec<_>>().join(", ")
        ),
        _ => String::new(),
    };
    format!(
        "!\"air.buffer\", !\"air.location_index\", i32 {index}, i32 1, !\"air.{access}\", \
         !\"air.address_space\", i32 {space}, {fields}!\"air.arg_type_size\", i32 {size}, \
         !\"air.arg_type_align_size\", i32 {align}, !\"air.arg_type_name\", !\"{ty}\""
    )
}

/// In the shading language.
fn type_name(ty: Type<'_>) -> String {
    match ty.kind() {
        TypeKind::Vector => format!("{}{}", type_name(ty.scalar()), ty.len()),
        TypeKind::Float(_) => "float".into(),
        TypeKind::Int(16) => "ushort".into(),
        TypeKind::Int(32) => "uint".into(),
        TypeKind::Int(64) => "ulong".into(),
        _ => "uchar".into(),
    }
}
