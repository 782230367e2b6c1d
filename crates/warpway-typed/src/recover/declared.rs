//! The evidence that holds before any instruction is looked at.

use warpway_llvm::{Linkage, Place, Value};

use super::opencl::{self, Described};
use super::solver::Term;
use super::{Fixed, Recovery};
use crate::intrinsics::{self, Pointee};
use crate::mangle::{CType, demangle};
use crate::types::{Shape, attribute_type};

/// Functions that LLVM's optimiser and the GPU runtimes know by name, and expect to take `i8*`.
const BYTE_FUNCTIONS: &str = "malloc calloc realloc aligned_alloc free memcpy memmove memset \
    memcmp bcmp memchr strlen printf vprintf puts __assertfail __assert_fail __cxa_begin_catch \
    __cxa_allocate_exception __cxa_throw __to_global __to_local __to_private";

/// The starts of the names of OpenCL's builtins that are not mangled, and take any data as bytes.
const GENERIC_BUILTINS: [&str; 4] =
    ["__read_pipe", "__write_pipe", "__enqueue_kernel", "__get_kernel"];
const GENERIC: u32 = 4;

impl<'m> Recovery<'m> {
    pub(super) fn apply_declarations(&mut self, fixed: &Fixed<'m>) {
        let functions = self.module.functions();
        for &function in &functions {
            for (index, &parameter) in self.signature(function)[1..].iter().enumerate() {
                if let Some(content) = attribute_type(function, index) {
                    let content = self.memory(content);
                    self.point(parameter, content);
                }
            }
        }
        for &(parameter, pointee) in &fixed.parameters {
            let (parameter, pointee) = (self.value(parameter), self.memory(pointee));
            self.point(parameter, pointee);
        }
        for variable in self.module.variables() {
            if variable.linkage() == Linkage::Appending && variable.name().starts_with("llvm.") {
                self.apply_list(variable);
            }
        }
        for function in functions {
            let name = function.name();
            if name.starts_with("llvm.") || BYTE_FUNCTIONS.split(' ').any(|known| known == name) {
                self.apply_known_function(function);
            } else if name == "__translate_sampler_initializer" {
                let sampler = self.solver.known(Shape::Opaque("opencl.sampler_t".into()));
                let result = self.signature(function)[0];
                self.point(result, sampler);
            } else if GENERIC_BUILTINS.iter().any(|start| name.starts_with(start)) {
                self.apply_generic_builtin(function);
            } else {
                self.apply_kernel_metadata(function);
                self.apply_mangling(function, &name);
            }
        }
        for alias in self.module.aliases() {
            self.value(alias);
        }
    }

    /// One of the lists that the linker joins, so that every module must type it alike. An entry
    /// that starts with a number is a priority, a function to call, and data. All else is bytes.
    fn apply_list(&mut self, list: Value<'m>) {
        let pointer = self.value(list);
        let Some(entry) = self.pointee(pointer).and_then(|it| self.member(it, 0)) else { return };
        let fields: Vec<_> = (0..).map_while(|index| self.field(entry, index)).collect();
        if let [priority, function, ..] = fields[..]
            && self.pointee(priority).is_none()
        {
            let signature = self.memory(self.module.void().function(&[]));
            self.point(function, signature);
        }
        let byte = self.register(self.module.int(8));
        fields.into_iter().chain([entry]).for_each(|pointer| self.point(pointer, byte));
    }

    fn field(&self, whole: Term, index: u32) -> Option<Term> {
        let is_struct =
            matches!(self.solver.shape(whole)?, Shape::Record { .. } | Shape::Struct(_));
        self.member(whole, index).filter(|_| is_struct)
    }

    fn apply_known_function(&mut self, function: Value<'m>) {
        let byte = self.register(self.module.int(8));
        for (position, pointer) in self.signature(function).into_iter().enumerate() {
            let pointee = match intrinsics::pointee(function, position) {
                Pointee::Byte => byte,
                Pointee::BytePointer => self.pointer_to(0, byte),
                Pointee::Data(ty) => self.register(ty),
            };
            let lane = self.member(pointer, 0).filter(|_| self.field(pointer, 0).is_none());
            self.point(lane.unwrap_or(pointer), pointee);
        }
    }

    fn apply_generic_builtin(&mut self, function: Value<'m>) {
        let byte = self.register(self.module.int(8));
        let data = self.pointer_to(GENERIC, byte);
        // Only `__enqueue_kernel_*events*` has others: two lists of events, after their number.
        let events = if function.name().contains("event") { 5..7 } else { 0..0 };
        for (position, parameter) in self.signature(function).into_iter().enumerate() {
            if !events.contains(&position) {
                self.solver.unify(parameter, data);
            }
        }
    }

    fn apply_kernel_metadata(&mut self, kernel: Value<'m>) {
        let parameters = self.signature(kernel).into_iter().skip(1);
        for (parameter, described) in parameters.zip(opencl::describe(kernel)) {
            let pointee = match described {
                Some(Described::Type(ty)) => self.register(ty),
                Some(Described::Opaque(name)) => self.solver.known(Shape::Opaque(name)),
                None => continue,
            };
            self.point(parameter, pointee);
        }
    }

    fn apply_mangling(&mut self, function: Value<'m>, name: &str) {
        let Some((_, mangled)) = demangle(name) else { return };
        let hidden = function.has_attribute(Place::Parameter(0), "sret");
        let parameters = self.signature(function).split_off(1 + usize::from(hidden));
        if parameters.len() != mangled.len() {
            return;
        }
        for (parameter, mangled) in parameters.into_iter().zip(&mangled) {
            if let Some((_, pointee)) = self.mangled_pointee(mangled) {
                self.point(parameter, pointee);
            }
        }
    }

    /// The address space and the pointee of a pointer, or of a handle, which is one in old LLVM.
    fn mangled_pointee(&mut self, ty: &CType) -> Option<(u32, Term)> {
        match ty {
            CType::Pointer(pointee) => match **pointee {
                CType::Qualified { space: space @ ..0x100_0000, .. } => {
                    Some((space, self.mangled(pointee)?))
                }
                CType::Qualified { .. } => None,
                _ => Some((0, self.mangled(pointee)?)),
            },
            CType::Named(name) => {
                let name = match name.strip_prefix("ocl_")? {
                    // The name of a pipe does not say which end it is.
                    "pipe" => return None,
                    "clkevent" => "clk_event",
                    "reserveid" => "reserve_id",
                    name => name,
                };
                let handle = self.solver.known(Shape::Opaque(format!("opencl.{name}_t")));
                Some((super::opencl::space_of(name), handle))
            }
            _ => None,
        }
    }

    /// `None` for a type of the user's.
    fn mangled(&mut self, ty: &CType) -> Option<Term> {
        let module = self.module;
        let number = match *ty.scalar() {
            CType::Void | CType::Bool => Some(module.int(8)),
            CType::Int { bits, .. } => Some(module.int(bits)),
            CType::Float(16) => Some(module.half()),
            CType::Float(32) => Some(module.float()),
            CType::Float(_) => Some(module.double()),
            _ => None,
        };
        match ty {
            CType::Qualified { inner, .. } | CType::Atomic(inner) => self.mangled(inner),
            CType::Named(name) if name.starts_with("__spirv_") => {
                let name = name.replacen("__spirv_", "spirv.", 1).replacen("__", "._", 1);
                Some(self.solver.known(Shape::Opaque(name)))
            }
            CType::Pointer(_) | CType::Named(_) => {
                let (space, pointee) = self.mangled_pointee(ty)?;
                Some(self.pointer_to(space, pointee))
            }
            CType::Vector(_, lanes @ 1..=1024) => Some(self.register(number?.vector(*lanes))),
            CType::Vector(..) => None,
            _ => Some(self.register(number?)),
        }
    }
}
