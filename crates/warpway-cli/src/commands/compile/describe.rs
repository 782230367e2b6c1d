//! The description of a compiled kernel, for a host that has no Warpway. `docs/descriptions.md`
//! defines the format. Users store these, so within a version it only ever gains keys and roles.

use std::borrow::Cow;
use std::mem::offset_of;

use object::{Object, ObjectSymbol, SymbolKind};
use serde::Serialize;
use serde_json::{Value, json};
use warpway_compiler::{Compiled, Error};
use warpway_device::abi::{self, slot};
use warpway_image::{
    Binding, Bound, Build, Code, Image, Parameter, Report, Request, Site, VulkanCode,
};

use crate::failure::Result;

const VERSION: u32 = 1;
/// The sizes that are written down. The page says how a host chooses others.
const HEAP_SIZE: usize = 16 << 20;
const OUTPUT_SIZE: u32 = 1 << 20;
const STACK_SIZE: u64 = 8 << 10;
/// All the stack that a Metal kernel sets aside for recursion.
const METAL_STACK_SIZE: u64 = 32 << 10;

#[derive(Serialize)]
struct Description<'a> {
    format: &'static str,
    version: u32,
    kernel: &'a str,
    target: &'a str,
    api: &'static str,
    entry: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    initializer: Option<&'a str>,
    features: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    shader: Option<Shader<'a>>,
    most_group_items: u64,
    #[serde(skip_serializing_if = "<[u64]>::is_empty")]
    group_size: &'a [u64],
    shared_bytes: u64,
    stack_bytes: u64,
    inputs: Vec<Input>,
    fault: Value,
}

/// What only a host for Vulkan must know.
#[derive(Serialize)]
struct Shader<'a> {
    requests: &'a [Request],
    shared_unit: u32,
    private_bytes: u64,
}

/// The buffers that a kernel of Metal's or Vulkan's has the host make.
#[derive(Default)]
struct OwnBuffers<'a> {
    /// Each with its length.
    bindings: Cow<'a, [Binding]>,
    /// The first value of the variables, their alignment, and the offsets of the addresses among them.
    variables: &'a [u8],
    align: u64,
    relocations: &'a [u64],
}

/// Something that a host passes.
#[derive(Serialize)]
struct Input {
    role: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<usize>,
    #[serde(flatten)]
    content: Content,
    place: Place,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content {
    /// Whose length and bytes are the host's to choose.
    #[serde(rename = "buffer")]
    Open,
    Buffer(Buffer),
    Int {
        size: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        value: Option<u64>,
    },
    Float {
        size: u64,
    },
    Bytes {
        size: u64,
        align: u64,
    },
    Shared {
        extra: u64,
    },
}

#[derive(Serialize)]
struct Buffer {
    length: u64,
    align: u64,
    #[serde(skip_serializing_if = "String::is_empty")]
    initial: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    relocations: Vec<u64>,
    clear: usize,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Place {
    Parameter { index: usize },
    Block { offset: u64 },
    Threadgroup { index: u32 },
    Symbol { name: Cow<'static, str>, offset: u64 },
    State { offset: u64 },
}

/// The description of the one build of `compiled`.
pub(super) fn describe(compiled: &Compiled) -> Result<String> {
    let internal = |why: String| Error::Internal(format!("cannot describe the kernel: {why}"));
    let image = Image::from_bytes(&compiled.image).map_err(|error| internal(error.to_string()))?;
    let (build, file) = (&image.builds[0], &compiled.files[0]);
    let mut description = Description {
        format: "warpway-description",
        version: VERSION,
        kernel: &image.name,
        target: &build.target,
        api: "cpu",
        entry: "",
        initializer: None,
        features: &[],
        shader: None,
        most_group_items: build.needs.group_limit.unwrap_or(u64::MAX).min(abi::GROUP_LIMIT),
        group_size: &build.needs.group_shape,
        shared_bytes: build.needs.shared,
        stack_bytes: build.needs.stack,
        inputs: Vec::new(),
        fault: fault(&build.sites),
    };
    let (mut stack, mut own) = (STACK_SIZE, OwnBuffers::default());
    let mut places: Vec<_> = (0..arguments(&image).count())
        .map(|index| (Bound::Argument(index as u32), Place::Parameter { index }))
        .collect();
    let in_state = |place: fn(u64) -> Place| {
        slots(&image, build).map(move |slot| (Bound::State(slot), place(8 * u64::from(slot))))
    };
    match &build.code {
        Code::Cpu(..) => {
            description.entry = only_function(file).ok_or_else(|| internal("no entry".into()))?;
            places.extend(in_state(|offset| Place::State { offset }));
        }
        Code::Ptx(_, entry, has_state, _) | Code::Gcn(_, entry, has_state, _) => {
            description.entry = entry;
            description.api = if matches!(build.code, Code::Ptx(..)) { "cuda" } else { "hip" };
            let place =
                |offset| Place::Symbol { name: abi::symbol::STATE.to_string_lossy(), offset };
            places.extend(in_state(place).filter(|_| *has_state));
        }
        Code::Spirv(code) => {
            (description.api, description.entry) = ("opencl", &code.entry);
            (description.features, description.initializer) =
                (&code.features, code.initializer.as_deref());
            stack = code.stack_size().unwrap_or(stack);
            let place = |it: &Binding| (it.value, Place::Parameter { index: it.index as usize });
            places = code.bindings.iter().map(place).collect();
        }
        Code::Metal(code) => {
            (description.api, description.entry) = ("metal", &code.entry);
            let (bindings, variables, relocations) =
                (code.bindings[..].into(), &code.variables, &code.relocations);
            (own, stack) = (
                OwnBuffers { bindings, variables, align: code.align, relocations },
                METAL_STACK_SIZE,
            );
            let place = |it: &Binding| match (it.value, it.offset) {
                (Bound::Shared, _) => (it.value, Place::Threadgroup { index: it.index }),
                (_, Some(offset)) => (it.value, Place::Block { offset }),
                (_, None) => (it.value, Place::Parameter { index: it.index as usize }),
            };
            places = code.bindings.iter().map(place).collect();
        }
        Code::Vulkan(code) => {
            (description.api, description.entry, description.features) =
                ("vulkan", "main", &code.features);
            description.shader = Some(Shader {
                requests: &code.requests,
                shared_unit: code.shared_unit,
                private_bytes: code.private,
            });
            (description.shared_bytes, stack) = (code.shared, VulkanCode::STACK);
            let ends =
                code.bindings.iter().map(|it| it.offset.unwrap_or(0) + it.size.next_multiple_of(8));
            let lengths = [
                (Bound::Block, ends.fold(VulkanCode::PUSHED, u64::max)),
                (Bound::Variables, code.variables_size),
            ];
            let bindings = lengths
                .map(|(value, size)| Binding { value, index: 0, offset: None, size })
                .to_vec()
                .into();
            own = OwnBuffers {
                bindings,
                variables: &code.variables,
                align: code.variables_align,
                relocations: &code.relocations,
            };
            places = code
                .bindings
                .iter()
                .map(|it| (it.value, Place::Block { offset: it.offset.unwrap_or(0) }))
                .collect();
            places.push((Bound::Block, Place::Parameter { index: 0 }));
        }
        _ => return Err(internal(format!("`{}` has no loader", build.target)).into()),
    }
    let inputs = places.into_iter().map(|(value, place)| input(&image, &own, stack, value, place));
    description.inputs = inputs.collect::<Option<_>>().ok_or_else(|| {
        Error::Input("the kernel reads a slot of the launcher's state that has no meaning".into())
    })?;
    Ok(serde_json::to_string_pretty(&description).map_err(|it| internal(it.to_string()))? + "\n")
}

/// The name of the function that an object file exports.
fn only_function(file: &[u8]) -> Option<&str> {
    let object = object::File::parse(file).ok()?;
    let mut exported = object.symbols().filter(|it| it.is_global() && it.is_definition());
    exported.find(|it| it.kind() == SymbolKind::Text)?.name().ok()
}

/// The parameters that are passed, each with its number among all. One of no size is not.
fn arguments(image: &Image) -> impl Iterator<Item = (usize, Parameter)> {
    image
        .parameters
        .iter()
        .copied()
        .enumerate()
        .filter(|it| !matches!(it.1, Parameter::Bytes(0, _)))
}

/// The slots of the launcher's state that a build may read.
fn slots(image: &Image, Build { needs, sites, .. }: &Build) -> impl Iterator<Item = u32> {
    let wanted = [
        (slot::FAULT, !sites.is_empty()),
        (slot::KERNEL, !sites.is_empty()),
        (slot::STACK_SIZE, needs.recursion),
        (slot::HEAP, needs.heap),
        (slot::HEAP_SIZE, needs.heap),
        (slot::OUTPUT, needs.output),
        (slot::CONSTRUCT, needs.constructors),
    ];
    let statics = (slot::STATICS..).take(image.statics.len());
    wanted.into_iter().filter_map(|(slot, is_wanted)| is_wanted.then_some(slot)).chain(statics)
}

fn input(
    image: &Image,
    buffers: &OwnBuffers<'_>,
    stack: u64,
    value: Bound,
    place: Place,
) -> Option<Input> {
    let buffer = |length: usize, align: usize, initial: &[u8], clear| {
        let used = initial.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let initial = initial[..used].iter().map(|byte| format!("{byte:02x}")).collect();
        let relocations = if value == Bound::Variables { buffers.relocations } else { &[] }.into();
        Content::Buffer(Buffer {
            length: length as u64,
            align: align as u64,
            initial,
            relocations,
            clear,
        })
    };
    let word = |value| Content::Int { size: 8, value: Some(value) };
    let size =
        buffers.bindings.iter().find(|it| it.value == value).map_or(0, |it| it.size as usize);
    let (mut number, header) = (None, abi::Heap::header_size(HEAP_SIZE));
    let (role, content) = match value {
        Bound::Argument(index) => {
            let (own, parameter) = arguments(image).nth(index as usize)?;
            number = Some(own);
            let content = match parameter {
                Parameter::Pointer => Content::Open,
                Parameter::Int(bits) => Content::Int { size: (bits / 8).into(), value: None },
                Parameter::Float(bits) => Content::Float { size: (bits / 8).into() },
                Parameter::Bytes(size, align) => Content::Bytes { size, align },
                Parameter::Copied(size, align) => buffer(size as usize, align as usize, &[], 0),
            };
            ("argument", content)
        }
        Bound::Block => ("block", buffer(size, 16, &[], 0)),
        Bound::Variables => {
            ("variables", buffer(size, buffers.align as usize, buffers.variables, 0))
        }
        Bound::Locks => ("locks", buffer(size, 16, &[], size)),
        // OpenCL does not align it, so the kernel rounds its address up.
        Bound::Shared => {
            ("shared", Content::Shared { extra: if buffers.bindings.is_empty() { 16 } else { 0 } })
        }
        Bound::State(slot::FAULT) => {
            ("fault", buffer(size_of::<abi::Fault>(), 8, &[], offset_of!(abi::Fault, text)))
        }
        Bound::State(slot::KERNEL) => ("kernel", word(0)),
        Bound::State(slot::CONSTRUCT) => ("construct", word(0)),
        Bound::State(slot::STACK_SIZE) => ("stack_size", word(stack)),
        Bound::State(slot::HEAP) => {
            ("heap", buffer(header + HEAP_SIZE, abi::Heap::SPAN, &[], header))
        }
        Bound::State(slot::HEAP_SIZE) => ("heap_size", word(HEAP_SIZE as u64)),
        Bound::State(slot::OUTPUT) => {
            let counts = offset_of!(abi::Output, capacity);
            let initial = [&vec![0; counts][..], &OUTPUT_SIZE.to_le_bytes()].concat();
            ("output", buffer(size_of::<abi::Output>() + OUTPUT_SIZE as usize, 8, &initial, counts))
        }
        Bound::State(slot) => {
            let index = slot.checked_sub(slot::STATICS)? as usize;
            let state = image.statics.get(index)?;
            number = Some(index);
            ("static", buffer(state.initial.len(), state.align as usize, &state.initial, 0))
        }
    };
    Some(Input { role, number, content, place })
}

fn fault(sites: &[Site]) -> Value {
    macro_rules! fields {
        ($($name:ident: $size:expr, $count:expr;)*) => {
            json!({$(stringify!($name): {
                "offset": offset_of!(abi::Fault, $name), "size": $size, "count": $count
            }),*})
        };
    }
    let fields = fields! {
        claimed: 4, 1;
        site: 4, 1;
        kernel: 4, 1;
        length: 4, 1;
        item: 8, 3;
        group: 8, 3;
        words: 8, abi::Fault::WORDS;
        text: 1, abi::Fault::TEXT;
    };
    let site = |Site { report, location, chain }: &Site| {
        let (kind, template) = match report {
            Report::Text(template) => ("template", Some(template)),
            Report::Recorded => ("recorded", None),
            Report::Reporter(_) => ("unformatted", None),
        };
        json!({"message": kind, "template": template, "location": location, "chain": chain})
    };
    json!({"fields": fields, "sites": sites.iter().map(site).collect::<Vec<_>>()})
}
