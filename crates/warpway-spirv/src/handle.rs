//! The types that only builtins can look into, and their names in LLVM and in OpenCL C.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Handle {
    Image(Image),
    SampledImage(Image),
    /// With its access qualifier.
    Pipe(u32),
    Sampler,
    Event,
    DeviceEvent,
    ReserveId,
    Queue,
    PipeStorage,
    NamedBarrier,
}

/// The literals of `OpTypeImage`: dimension, depth, arrayed, multisampled, sampled, format, access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Image(pub(crate) [u32; 7]);

/// Each with its name in SPIR-V, in a mangled name, and in OpenCL C.
const PLAIN: [(Handle, &str, &str, &str); 7] = [
    (Handle::Sampler, "Sampler", "ocl_sampler", "sampler_t"),
    (Handle::Event, "Event", "ocl_event", "event_t"),
    (Handle::DeviceEvent, "DeviceEvent", "ocl_clkevent", "clk_event_t"),
    (Handle::ReserveId, "ReserveId", "ocl_reserveid", "reserve_id_t"),
    (Handle::Queue, "Queue", "ocl_queue", "queue_t"),
    (Handle::PipeStorage, "PipeStorage", "ocl_pipe_storage", "pipe_storage"),
    (Handle::NamedBarrier, "NamedBarrier", "ocl_named_barrier", "named_barrier"),
];

const DIMENSIONS: [(u32, &str); 4] = [(5, "1d_buffer"), (0, "1d"), (1, "2d"), (2, "3d")];
const ACCESSES: [&str; 3] = ["ro", "wo", "rw"];
pub(crate) const ACCESS_QUALIFIERS: [&str; 3] = ["read_only", "write_only", "read_write"];

impl Image {
    /// How many coordinates a texel has, without the layer.
    pub(crate) fn dimensions(self) -> u32 {
        match self.0[0] {
            0 | 5 => 1,
            2 => 3,
            _ => 2,
        }
    }

    pub(crate) fn is_depth(self) -> bool {
        self.0[1] == 1
    }

    pub(crate) fn is_arrayed(self) -> bool {
        self.0[2] == 1
    }

    pub(crate) fn is_multisampled(self) -> bool {
        self.0[3] == 1
    }

    pub(crate) fn is_opencl(self) -> bool {
        DIMENSIONS.iter().any(|it| it.0 == self.0[0]) && self.0[6] < 3
    }

    /// Such as `image2d_array`.
    fn stem(self) -> String {
        let dimension = DIMENSIONS.iter().find(|it| it.0 == self.0[0]).map_or("2d", |it| it.1);
        let parts = [
            (self.is_arrayed(), "_array"),
            (self.is_multisampled(), "_msaa"),
            (self.is_depth(), "_depth"),
        ];
        let parts: String = parts.into_iter().filter(|it| it.0).map(|it| it.1).collect();
        format!("image{dimension}{parts}")
    }

    /// From a name that starts with a [`Image::stem`].
    fn from_stem(name: &str, access: u32) -> Option<Image> {
        let rest = name.strip_prefix("image")?;
        let dimension = DIMENSIONS.iter().find(|it| rest.starts_with(it.1))?.0;
        let [depth, arrayed, multisampled] =
            ["_depth", "_array", "_msaa"].map(|it| rest.contains(it).into());
        Some(Image([dimension, depth, arrayed, multisampled, 0, 0, access]))
    }
}

impl Handle {
    fn parts(self) -> (&'static str, Vec<String>) {
        let image = |image: Image| {
            ["void".into()].into_iter().chain(image.0.map(|it| it.to_string())).collect()
        };
        match self {
            Handle::Image(it) => ("Image", image(it)),
            Handle::SampledImage(it) => ("SampledImage", image(it)),
            Handle::Pipe(access) => ("Pipe", vec![access.to_string()]),
            _ => (PLAIN.iter().find(|it| it.0 == self).map_or("", |it| it.1), Vec::new()),
        }
    }

    /// From any text that has a name of SPIR-V's after `spirv`, and then its literals: LLVM's type,
    /// the struct that stood for it, or a mangled name.
    pub(crate) fn from_spirv_name(text: &str) -> Option<Handle> {
        let mut words =
            text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let name = words.by_ref().skip_while(|&it| it != "spirv").nth(1)?;
        let numbers: Vec<u32> = words.filter_map(|it| it.parse().ok()).collect();
        let image = || Image(std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(0)));
        match name {
            "Image" | "SignedImage" => Some(Handle::Image(image())),
            "SampledImage" => Some(Handle::SampledImage(image())),
            "Pipe" => Some(Handle::Pipe(numbers.first().copied().unwrap_or(0))),
            _ => PLAIN.iter().find(|it| it.1 == name).map(|it| it.0),
        }
    }

    /// The struct that a mangled `__spirv_` name has a pointer to, and that pointer's space.
    pub(crate) fn spirv_name(self) -> (String, u32) {
        let space = match self {
            Handle::Sampler => 2,
            Handle::Event | Handle::DeviceEvent | Handle::ReserveId | Handle::Queue => 0,
            _ => 1,
        };
        match self.parts() {
            (name, literals) if literals.is_empty() => (format!("__spirv_{name}"), space),
            (name, literals) => (format!("__spirv_{name}__{}", literals.join("_")), space),
        }
    }

    pub(crate) fn access(self) -> Option<u32> {
        match self {
            Handle::Image(image) | Handle::SampledImage(image) => Some(image.0[6]),
            Handle::Pipe(access) => Some(access),
            _ => None,
        }
    }

    pub(crate) fn mangled_name(self) -> String {
        match self {
            Handle::Image(image) | Handle::SampledImage(image) => {
                format!("ocl_{}_{}", image.stem(), ACCESSES[image.0[6] as usize % 3])
            }
            _ => PLAIN.iter().find(|it| it.0 == self).map_or("ocl_pipe", |it| it.2).into(),
        }
    }

    pub(crate) fn of_parameter(ty: &warpway_typed::mangle::CType) -> Option<Handle> {
        use warpway_typed::mangle::CType::Named;
        match (ty, ty.pointee()) {
            (Named(name), _) => Handle::from_mangled_name(name),
            (_, Some(Named(name))) if name.starts_with("__spirv_") => Handle::from_spirv_name(name),
            _ => None,
        }
    }

    fn from_mangled_name(name: &str) -> Option<Handle> {
        let access = ACCESSES.iter().position(|it| name.ends_with(it)).unwrap_or(0);
        let image = Image::from_stem(name.strip_prefix("ocl_")?, access as u32).map(Handle::Image);
        image.or_else(|| PLAIN.iter().find(|it| it.2 == name).map(|it| it.0))
    }

    /// Its name in a kernel's metadata.
    pub(crate) fn source_name(self) -> String {
        match self {
            Handle::Image(image) | Handle::SampledImage(image) => image.stem() + "_t",
            _ => PLAIN.iter().find(|it| it.0 == self).map_or("pipe", |it| it.3).into(),
        }
    }

    /// From the name of the opaque struct that typed pointers to it have.
    pub(crate) fn from_struct_name(name: &str) -> Option<Handle> {
        let Some(name) = name.strip_prefix("opencl.") else {
            return Handle::from_spirv_name(name)
                .filter(|_| name.starts_with("spirv.") || name.starts_with("__spirv_"));
        };
        let stem = name.strip_suffix("_t")?;
        match ACCESSES.iter().position(|it| stem.strip_prefix("pipe_") == Some(it)) {
            Some(access) => Some(Handle::Pipe(access as u32)),
            None => Handle::from_mangled_name(&format!("ocl_{stem}"))
                .or_else(|| PLAIN.iter().find(|it| it.3 == name).map(|it| it.0)),
        }
    }
}

/// LLVM's type.
impl fmt::Display for Handle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, literals) = self.parts();
        write!(out, "target(\"spirv.{name}\"")?;
        literals.iter().try_for_each(|literal| write!(out, ", {literal}"))?;
        out.write_str(")")
    }
}
