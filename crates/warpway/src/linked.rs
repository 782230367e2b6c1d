//! How a closure in the host program finds its device code.
//!
//! A program is compiled twice. In the device build each launch leaves a [`Marker`] constant, which
//! the compiler turns into an image keyed by a `TypeId`. The images are linked into one section of
//! the host build, where the same launch has the same `TypeId`.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use warpway_image::{Image, Key};

use crate::input::{Arguments, Kind, Layout, Shape};
use crate::raw::Argument;
use crate::session::Loaded;
use crate::{Device, Error, Grid, Result};

/// What the compiler looks for. Its form is fixed.
#[cfg(warpway_device)]
#[repr(C)]
struct Marker {
    magic: [u8; 16],
    id: TypeId,
    name: fn() -> &'static str,
    entry: unsafe fn(*const *mut u8),
    layout: &'static Layout,
}

/// What each work item runs. The compiler looks for markers in the crates that name this function,
/// and checks the type named `Captures` for pointers.
#[cfg(warpway_device)]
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
        #[cfg(warpway_device)]
        std::hint::black_box(
            const {
                &Marker {
                    magic: *b"warpway kernel 1",
                    id: TypeId::of::<Signature<S, F>>(),
                    name: type_name::<Name>,
                    entry: enter::<S, F>,
                    layout: Signature::<S, F>::LAYOUT,
                }
            },
        );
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

/// Makes sure that the section exists, and with it the symbols at its ends.
#[used]
#[unsafe(link_section = "warpway_images")]
static PADDING: [u8; 1] = [0];

fn section() -> &'static [u8] {
    unsafe extern "C" {
        static __start_warpway_images: u8;
        static __stop_warpway_images: u8;
    }
    std::hint::black_box(&PADDING);
    let (start, stop) = (&raw const __start_warpway_images, &raw const __stop_warpway_images);
    // SAFETY: the linker puts these at the ends of a section that is never written.
    unsafe { std::slice::from_raw_parts(std::hint::black_box(start), stop.addr() - start.addr()) }
}

type Index = HashMap<[u8; 16], (u64, &'static [u8])>;

static INDEX: LazyLock<std::result::Result<Index, warpway_image::Error>> = LazyLock::new(|| {
    let images = warpway_image::index(section())?.into_iter();
    Ok(images.map(|(key, bytes)| (key.id, (key.fingerprint, bytes))).collect())
});

/// One of the program's images. All have the same targets.
pub(crate) fn any_image() -> Option<Image> {
    let smallest = INDEX.as_ref().ok()?.values().min_by_key(|(_, bytes)| bytes.len())?;
    Image::from_bytes(smallest.1).ok()
}

fn image(key: &Key, name: &str) -> Result<Image> {
    let unreadable = |error: &warpway_image::Error| {
        Error::NotBuilt(format!("{error}; use one version of `warpway` and `warpway-cli`"))
    };
    let (index, name) =
        (INDEX.as_ref().map_err(unreadable)?, name.replace("::__warpway_kernel", ""));
    match index.get(&key.id) {
        Some(&(fingerprint, bytes)) if fingerprint == key.fingerprint => {
            Image::from_bytes(bytes).map_err(|error| unreadable(&error))
        }
        None if index.is_empty() => Err(Error::NotBuilt(format!(
            "this program was built without Warpway's compiler, so `{name}` has no device code; \
             build it with `cargo warpway run|build|test`, or set RUSTC_WRAPPER to the `warpway` \
             executable (doctests and static libraries cannot hold kernels)"
        ))),
        _ => Err(Error::NotBuilt(format!(
            "the device code of this program does not match its host code for `{name}`; a macro \
             whose output changes from one run to the next can cause this"
        ))),
    }
}
