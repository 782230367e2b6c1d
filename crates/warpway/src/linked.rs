//! How a closure in the host program finds its device code.
//!
//! Under the wrapper, each launch leaves a [`Marker`] constant in the program's bitcode, which the
//! compiler turns into an image keyed by a `TypeId`. The images are linked into the program, and
//! the launch looks its own up by the same `TypeId`.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::{Arc, LazyLock};

use warpway_image::{Code, Image, Key, Needs};

use crate::borrow::Call;
use crate::drivers::choice::add_target;
use crate::input::{Arguments, Kind, Layout, Shape};
use crate::raw::Argument;
use crate::session::Loaded;
use crate::{Device, Error, Grid, Result, host};

/// What the compiler looks for. Its form is fixed.
#[cfg(warpway_wrapper)]
#[repr(C)]
struct Marker {
    magic: [u8; 16],
    id: TypeId,
    name: fn() -> &'static str,
    entry: unsafe fn(*const *mut u8),
    layout: &'static Layout,
    is_loop: u64,
    devices: Devices,
}

/// Where a kernel can be launched, and so what it is compiled for.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(crate) enum Devices {
    All = 0,
    Cpu = 1,
    Gpus = 2,
}

/// What each item of a kernel runs.
pub(crate) trait Body<S: Shape> {
    #[cfg_attr(not(warpway_wrapper), allow(dead_code))]
    const IS_LOOP: bool;
    const DEVICES: Devices = Devices::All;
    /// What a loop makes, which may point into what it borrows.
    type Results;

    fn run(&self, inputs: S::View<'_>);
}

impl<S: Shape, F: Fn(S::View<'_>)> Body<S> for F {
    const IS_LOOP: bool = false;
    type Results = ();

    #[inline(always)]
    fn run(&self, inputs: S::View<'_>) {
        self(inputs);
    }
}

/// The compiler starts from the instances of this function. Nothing calls them.
#[cfg(warpway_wrapper)]
fn marker<Name, S: Shape, B: Body<S>>() -> &'static Marker
where
    Signature<Name, S, B>: 'static,
{
    const {
        &Marker {
            magic: *b"warpway kernel 2",
            id: TypeId::of::<Signature<Name, S, B>>(),
            name: type_name::<Name>,
            entry: enter::<S, B, B::Results>,
            layout: Signature::<Name, S, B>::LAYOUT,
            is_loop: B::IS_LOOP as u64,
            devices: B::DEVICES,
        }
    }
}

/// Runs one item. The compiler describes the types named `Captures` and `Results`.
///
/// # Safety
///
/// The words must be those that `Signature::LAYOUT` describes.
#[allow(clippy::extra_unused_type_parameters)]
unsafe fn enter<S: Shape, Captures: Body<S>, Results>(mut words: *const *mut u8) {
    // SAFETY: the caller's promise.
    unsafe {
        let body = &*crate::input::next_word(&mut words).cast::<Captures>();
        body.run(S::view(&mut words));
    }
}

struct Signature<Name, S, B>(PhantomData<(Name, S, B)>);

impl<Name, S: Shape, B> Signature<Name, S, B> {
    const LAYOUT: &'static Layout = &Layout::group(&[Layout::of::<B>(Kind::Value), S::LAYOUT]);
}

/// `TypeId::of` takes only `'static` types, and a closure that borrows is none. But it is the same code
/// with any lifetimes, so its method can be called through a trait object that claims to be `'static`.
trait Identified {
    fn id(&self) -> TypeId
    where
        Self: 'static;
}

impl<Name, S: Shape, B: Body<S>> Identified for Signature<Name, S, B> {
    fn id(&self) -> TypeId
    where
        Self: 'static,
    {
        // Rustc generates the marker for this. Since no instruction names it, the linker drops it.
        // SAFETY: a comment does nothing.
        #[cfg(warpway_wrapper)]
        unsafe {
            std::arch::asm!(
                "/* {} */",
                sym marker::<Name, S, B>,
                options(nomem, nostack, preserves_flags),
            );
        }
        TypeId::of::<Self>()
    }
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
        F: Fn(S::View<'_>) + Copy + Send,
    {
        let (body, list) = (Argument::bytes_of(&body), &arguments.list[..]);
        // SAFETY: the kernel is `body`, or was compiled from it, whose types keep it within its inputs.
        unsafe {
            if self.is_native() {
                let all = [&[body], list].concat();
                return self.run_as_host_code::<S, F>(
                    type_name::<Name>(),
                    &arguments.needs,
                    grid,
                    &all,
                );
            }
            self.run_compiled(self.kernel::<Name, S, F>()?, grid, body, list)
        }
    }

    /// # Safety
    ///
    /// The arguments must be a `B`, and then what it takes.
    pub(crate) unsafe fn run_as_host_code<S: Shape, B: Body<S>>(
        &self,
        name: &str,
        needs: &Needs,
        grid: Grid,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { host::launch(self, (name, enter::<S, B, ()>), needs, grid, arguments) }
    }

    unsafe fn run_compiled(
        &self,
        kernel: Arc<Loaded>,
        grid: Grid,
        body: Argument<'_>,
        inputs: &[Argument<'_>],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if kernel.image.plan.is_none() {
                return self.launch(&kernel, grid, &[&[body], inputs].concat());
            }
            let mut call =
                Call::new(self, kernel, body, usize::MAX)?.expect("nothing is past that limit");
            let outcome = call.start(grid.awaited(), inputs);
            outcome.and(call.give_back())
        }
    }

    /// The kernel that was compiled from a `B`.
    pub(crate) fn kernel<Name, S: Shape, B: Body<S>>(&self) -> Result<Arc<Loaded>> {
        let signature = Signature::<Name, S, B>(PhantomData);
        // SAFETY: only the lifetime changes, and the method touches no value that has it.
        let signature: &(dyn Identified + 'static) =
            unsafe { std::mem::transmute(&signature as &dyn Identified) };
        self.find(signature.id(), type_name::<Name>(), Signature::<Name, S, B>::LAYOUT)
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
/// because doctests and static libraries are linked without it. On Windows only one object may say so.
#[inline(never)]
fn linked_images() -> Option<&'static [u8]> {
    #[cfg(all(warpway_wrapper, has_drivers))]
    {
        let span = warpway_system::weak_address!("warpway_image_span").cast::<[u64; 2]>();
        // SAFETY: the wrapper defines the symbol as two words. The first has in its low half the distance from
        // itself to the images, which are never written. The second is their length.
        unsafe {
            if let Some(&[distance, length]) = span.as_ref() {
                let start = span.addr().wrapping_add_signed(distance as i32 as isize);
                let start = std::ptr::with_exposed_provenance(start);
                return Some(std::slice::from_raw_parts(start, length as usize));
            }
        }
    }
    None
}

pub(crate) fn has_images() -> bool {
    linked_images().is_some()
}

pub(crate) const WITHOUT_WRAPPER: &str = "this program was built without Warpway's compiler, so its \
    kernels run only on `host`; build it with `cargo warpway run|build|test`, or set RUSTC_WRAPPER to \
    the `warpway` executable (doctests and static libraries cannot hold device code)";

type Index = HashMap<[u8; 16], (u64, &'static [u8])>;

static INDEX: LazyLock<std::result::Result<Index, warpway_image::Error>> = LazyLock::new(|| {
    let images = warpway_image::index(linked_images().unwrap_or_default())?.into_iter();
    Ok(images.map(|(key, bytes)| (key.id, (key.fingerprint, bytes))).collect())
});

/// The images that a GPU would have to run, the smallest first. Each is decoded when it is reached.
pub(crate) fn images() -> impl Iterator<Item = Image> {
    let mut stored: Vec<_> =
        INDEX.iter().flat_map(Index::values).map(|&(_, bytes)| bytes).collect();
    stored.sort_by_key(|bytes| (bytes.len(), bytes.as_ptr()));
    let images = stored.into_iter().filter_map(|bytes| Image::from_bytes(bytes).ok());
    images.filter(|image| !image.plan.as_ref().is_some_and(|plan| plan.is_for_cpu))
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
        None if !has_images() => {
            Err(Error::NotBuilt(format!("`{name}` has no device code: {WITHOUT_WRAPPER}")))
        }
        // A kernel that only the CPU runs is left out of a program without that target.
        None if !index.is_empty()
            && !images().flat_map(|it| it.builds).any(|it| matches!(it.code, Code::Cpu(..))) =>
        {
            Err(Error::NotBuilt(format!(
                "`{name}` was not built for the CPU; {}",
                add_target("cpu")
            )))
        }
        _ => Err(Error::NotBuilt(format!(
            "this program's device code for `{name}` is missing or damaged; build it again, and \
             keep its section `{}` when you strip or pack it",
            warpway_image::SECTION
        ))),
    }
}
