//! How a closure in the host program finds its device code.
//!
//! Under the wrapper, each launch leaves a [`Marker`] constant in the program's bitcode, which the
//! compiler turns into an image keyed by a `TypeId`. The images are linked into the program, and
//! the launch looks its own up by the same `TypeId`.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use warpway_image::{Image, Key};

use crate::input::{Arguments, Kind, Layout, Shape};
use crate::raw::Argument;
use crate::session::Loaded;
use crate::{Device, Error, Grid, Result};

/// What the compiler looks for. Its form is fixed.
#[cfg(warpway_wrapper)]
#[repr(C)]
struct Marker {
    magic: [u8; 16],
    id: TypeId,
    name: fn() -> &'static str,
    entry: unsafe fn(*const *mut u8),
    layout: &'static Layout,
}

/// The compiler starts from the instances of this function. Nothing calls them.
#[cfg(warpway_wrapper)]
fn marker<Name, S: Shape, F: Fn(S::View<'_>) + 'static>() -> &'static Marker {
    const {
        &Marker {
            magic: *b"warpway kernel 1",
            id: TypeId::of::<Signature<S, F>>(),
            name: type_name::<Name>,
            entry: enter::<S, F>,
            layout: Signature::<S, F>::LAYOUT,
        }
    }
}

/// What each work item runs. The compiler checks the type named `Captures` for pointers.
#[cfg(warpway_wrapper)]
unsafe fn enter<S: Shape, Captures: Fn(S::View<'_>)>(mut words: *const *mut u8) {
    // SAFETY: the compiler passes the words that `Signature::LAYOUT` describes.
    unsafe {
        let body = &*crate::input::next_word(&mut words).cast::<Captures>();
        body(S::view(&mut words));
    }
}

struct Signature<S, F>(S, F);

impl<S: Shape, F> Signature<S, F> {
    const LAYOUT: &'static Layout = &Layout::group(&[Layout::of::<F>(Kind::Value), S::LAYOUT]);
}

pub(crate) fn id_bytes(id: TypeId) -> [u8; 16] {
    // SAFETY: a `TypeId` is 16 bytes of hash, with no padding.
    unsafe { std::mem::transmute(id) }
}

impl Device {
    /// Runs `body` once for each item of `grid`. `Name` is the user's closure or function.
    pub(crate) fn run<Name, S, F>(
        &self,
        grid: Grid,
        arguments: Arguments<'_, S>,
        body: F,
    ) -> Result<()>
    where
        S: Shape,
        F: Fn(S::View<'_>) + Copy + Send + 'static,
    {
        // Rustc generates the marker and the kernel's code for this. Since no instruction names them,
        // the linker drops them, and what only a device defines need not exist on the host.
        // SAFETY: a comment does nothing.
        #[cfg(warpway_wrapper)]
        unsafe {
            std::arch::asm!(
                "/* {} */",
                sym marker::<Name, S, F>,
                options(nomem, nostack, preserves_flags),
            );
        }
        let id = TypeId::of::<Signature<S, F>>();
        let kernel = self.find(id, type_name::<Name>(), Signature::<S, F>::LAYOUT)?;
        let mut list = arguments.list;
        list.insert(0, Argument::bytes_of(&body));
        // SAFETY: the kernel was compiled from `body`, whose types keep it within its inputs.
        unsafe { self.launch(&kernel, grid, &list) }
    }

    fn find(&self, id: TypeId, name: &str, layout: &Layout) -> Result<Arc<Loaded>> {
        let place = self.session().closures.entry(id).or_default().clone();
        if let Some(kernel) = place.get() {
            return Ok(kernel.clone());
        }
        let mut shape = Vec::new();
        layout.describe(&mut shape);
        self.load(image(&Key::new(id_bytes(id), name, shape), name)?, &place)
    }
}

/// The program's images, unless it was linked without the wrapper.
///
/// They are found through a symbol, so no linker can drop them or set them apart. The symbol is weak
/// because doctests and static libraries are linked without it, and only assembly can say so.
fn linked_images() -> Option<&'static [u8]> {
    #[cfg(warpway_wrapper)]
    // SAFETY: this loads the symbol's address, or null. The wrapper defines it as two words: the
    // distance from itself to the images, which are never written, and their length.
    unsafe {
        let span: *const [isize; 2];
        std::arch::asm!(
            ".weak warpway_image_span",
            "mov {}, qword ptr [rip + warpway_image_span@GOTPCREL]",
            out(reg) span,
            options(pure, nomem, nostack, preserves_flags),
        );
        if let Some(&[distance, length]) = span.as_ref() {
            let start =
                std::ptr::with_exposed_provenance(span.addr().wrapping_add_signed(distance));
            return Some(std::slice::from_raw_parts(start, length as usize));
        }
    }
    None
}

type Index = HashMap<[u8; 16], (u64, &'static [u8])>;

static INDEX: LazyLock<std::result::Result<Index, warpway_image::Error>> = LazyLock::new(|| {
    let images = warpway_image::index(linked_images().unwrap_or_default())?.into_iter();
    Ok(images.map(|(key, bytes)| (key.id, (key.fingerprint, bytes))).collect())
});

/// The program's images, the smallest first. Each is decoded when it is reached.
pub(crate) fn images() -> impl Iterator<Item = Image> {
    let mut stored: Vec<_> =
        INDEX.iter().flat_map(Index::values).map(|&(_, bytes)| bytes).collect();
    stored.sort_by_key(|bytes| (bytes.len(), bytes.as_ptr()));
    stored.into_iter().filter_map(|bytes| Image::from_bytes(bytes).ok())
}

fn image(key: &Key, name: &str) -> Result<Image> {
    let unreadable = |error: &warpway_image::Error| {
        Error::NotBuilt(format!("{error}; use one version of `warpway` and `warpway-cli`"))
    };
    let (index, name) = (
        INDEX.as_ref().map_err(unreadable)?,
        name.replace(warpway_device::abi::KERNEL_FUNCTION, ""),
    );
    match index.get(&key.id) {
        Some(&(fingerprint, bytes)) if fingerprint == key.fingerprint => {
            Image::from_bytes(bytes).map_err(|error| unreadable(&error))
        }
        None if linked_images().is_none() => Err(Error::NotBuilt(format!(
            "this program was built without Warpway's compiler, so `{name}` has no device code; \
             build it with `cargo warpway run|build|test`, or set RUSTC_WRAPPER to the `warpway` \
             executable (doctests and static libraries cannot hold kernels)"
        ))),
        _ => Err(Error::NotBuilt(format!(
            "this program's device code for `{name}` is missing or damaged; build it again, and \
             keep its section `{}` when you strip or pack it",
            warpway_image::SECTION
        ))),
    }
}
