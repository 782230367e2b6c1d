//! Building a module, and launching its kernel.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use cl3::command_queue::{enqueue_nd_range_kernel, flush};
use cl3::kernel::{
    self, CL_KERNEL_EXEC_INFO_SVM_PTRS, CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE,
};
use cl3::program::{self, CL_PROGRAM_BINARIES, CL_PROGRAM_BUILD_LOG};
use cl3::types::{cl_kernel, cl_program};
use warpway_cache::{Cache, Key};
use warpway_device::abi::slot;
use warpway_image::spirv::words::{self, INTEGER_TO_POINTER, LOAD, TYPE_POINTER};
use warpway_image::{Binding, Bound, Needs, SpirvCode};

use super::hardware::{number, text};
use super::status::Explain;
use super::{ALIGNMENT, Queue, enqueued, lock, pocl};
use crate::drivers::{Executable, Launch};
use crate::{Error, Result};

/// The kernel rounds the address of shared memory up to a multiple of this.
const SHARED_ALIGN: u64 = 16;
/// The private memory that a group gets unasked. CPU runtimes take it from a thread's stack.
const GROUP_STACK: u64 = 1 << 20;
/// What an item is taken to keep in its frame besides its variables.
const LIVE_VALUES: u64 = 1 << 10;
/// The stack is an array, which cannot be empty, and starts with a header.
const LEAST_STACK: u64 = 256;
const MOST_STACK: u64 = 1 << 20;

/// A module that the driver has built.
struct Program {
    queue: Arc<Queue>,
    program: cl_program,
    kernel: cl_kernel,
    stack_size: u64,
    /// The largest group, which falls as the kernel takes more registers.
    most_items: u64,
    /// The bytes of shared memory that are not sized at launch.
    shared: u64,
    has_run: bool,
}

// SAFETY: OpenCL's handles may be used from any thread, one at a time.
unsafe impl Send for Program {}

impl Program {
    /// Builds a program that has just been created.
    fn build(queue: &Arc<Queue>, program: cl_program, options: &CStr) -> Result<Program> {
        let (device, queue) = (queue.hardware.id, queue.clone());
        let built = Program {
            queue,
            program,
            kernel: null_mut(),
            stack_size: 0,
            most_items: 0,
            shared: 0,
            has_run: false,
        };
        program::build_program(program, &[device], options, None, null_mut())
            .explain("build the kernel")
            .map_err(|error| {
                let log =
                    text(program::get_program_build_data(program, device, CL_PROGRAM_BUILD_LOG));
                Error::Driver(format!("{error}\n{log}").trim_end().into())
            })?;
        Ok(built)
    }

    /// Takes the binary from the cache, or else builds it and puts it there.
    fn of(queue: &Arc<Queue>, module: &[u8]) -> Result<Program> {
        static ALONE: Mutex<()> = Mutex::new(());
        let hardware = &queue.hardware;
        // PoCL has crashed while two threads were building. It calls `strtok`, which they would share.
        let _alone = hardware.is_pocl().then(|| lock(&ALONE));
        let options = match (hardware.is_version_3, hardware.has_division_option) {
            (true, true) => c"-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt",
            (true, false) => c"-cl-std=CL3.0",
            (false, true) => c"-cl-std=CL2.0 -cl-fp32-correctly-rounded-divide-sqrt",
            (false, false) => c"-cl-std=CL2.0",
        };
        let maker = [&hardware.platform, &hardware.name, &hardware.driver].map(|it| it.as_bytes());
        let key = Key::of(&[&maker[..], &[options.to_bytes(), module]].concat());
        // PoCL compiles at the first launch, and keeps that on disk itself. Asked for a binary, it
        // compiles a form that it never runs, and 7.1 then leaves the program's variables zero.
        let cache = Cache::find().filter(|_| !hardware.is_pocl());
        let cached = cache.as_ref().and_then(|cache| cache.get(key)).and_then(|binary| {
            // SAFETY: this driver made the binary for this device.
            let program = unsafe {
                program::create_program_with_binary(queue.context, &[hardware.id], &[&binary])
            };
            Program::build(queue, program.ok()?, options).ok()
        });
        if let Some(built) = cached {
            return Ok(built);
        }
        let program =
            program::create_program_with_il(queue.context, module).explain("read the kernel")?;
        let built = Program::build(queue, program, options)?;
        if let Some(cache) = cache
            && let Ok(binaries) = program::get_program_info(program, CL_PROGRAM_BINARIES)
            && let Some(binary) = Vec::<Vec<u8>>::from(binaries).pop().filter(|it| !it.is_empty())
        {
            cache.put(key, &binary);
        }
        Ok(built)
    }

    fn create_kernel(&mut self, name: &CStr) -> Result<()> {
        self.release_kernel();
        self.kernel = kernel::create_kernel(self.program, name).explain("find the kernel")?;
        let ask = |question| {
            number(kernel::get_kernel_work_group_data(
                self.kernel,
                self.queue.hardware.id,
                question,
            ))
        };
        (self.most_items, self.shared) =
            (ask(CL_KERNEL_WORK_GROUP_SIZE), ask(CL_KERNEL_LOCAL_MEM_SIZE));
        Ok(())
    }

    fn release_kernel(&mut self) {
        let old = std::mem::replace(&mut self.kernel, null_mut());
        if !old.is_null() {
            // SAFETY: this was the only handle, and a queued launch keeps its own.
            let _ = unsafe { kernel::release_kernel(old) };
        }
    }

    /// # Safety
    ///
    /// The kernel's arguments must be set, and fit to run on.
    unsafe fn enqueue(&self, items: [usize; 3], group: [usize; 3]) -> Result<()> {
        let (queue, items, group) = (self.queue.queue, items.as_ptr(), group.as_ptr());
        // SAFETY: both arrays have three numbers, and the rest is the caller's promise.
        let event = unsafe {
            enqueue_nd_range_kernel(queue, self.kernel, 3, null(), items, group, 0, null())
        };
        enqueued(event, "launch the kernel")?;
        flush(queue).explain("launch the kernel")
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.queue.finish();
        self.release_kernel();
        // SAFETY: this is the only handle.
        let _ = unsafe { program::release_program(self.program) };
    }
}

pub(super) struct Kernel {
    queue: Arc<Queue>,
    code: SpirvCode,
    /// An estimate of an item's private memory, without the stack for recursion.
    frames: u64,
    /// Whether it may reach memory that no argument names.
    follows_pointers: bool,
    /// The stack's size is part of the module, so another size means another program.
    program: Mutex<Program>,
}

impl Kernel {
    pub(super) fn load(queue: &Arc<Queue>, code: &SpirvCode, needs: &Needs) -> Result<Kernel> {
        let program = Mutex::new(prepare(queue, code)?);
        let (frames, follows_pointers) = (needs.stack, follows_pointers(&code.module));
        Ok(Kernel { queue: queue.clone(), code: code.clone(), frames, follows_pointers, program })
    }

    /// An estimate of an item's private memory, if the stack for recursion has `stack_size` bytes.
    fn private_bytes(&self, stack_size: u64) -> u64 {
        self.frames.saturating_add(self.code.stack_size_at.map_or(0, |_| stack_size))
    }

    /// PoCL keeps a copy of the kernel's frame for each item of a group on one thread's stack, and
    /// does not check that they fit. The frames of calls are there only once.
    fn check_private_memory(&self, items: u64, stack_size: u64) -> Result<()> {
        let own = self.code.own_variables.map(|it| it.saturating_add(LIVE_VALUES));
        let calls = own.map_or(0, |own| self.frames.saturating_sub(own));
        let each = self.private_bytes(stack_size) - calls;
        let needed = items.saturating_mul(each).saturating_add(calls);
        // The rest is for PoCL's own frames, and for what the estimate misses.
        let limit = warpway_system::os::default_stack_size() / 16 * 15;
        if self.queue.hardware.is_pocl_on_cpu() && needed > limit {
            let limit = format!("{limit} bytes, which follows `ulimit -s`,");
            return Err(self.lack_of_stack(items, stack_size, &limit));
        }
        Ok(())
    }

    fn lack_of_stack(&self, items: u64, stack_size: u64, limit: &str) -> Error {
        let remedy = match self.code.stack_size_at {
            Some(_) => "lower WARPWAY_STACK_SIZE",
            None => "keep large arrays in a buffer",
        };
        Error::Limit(format!(
            "a group of {items} items of `{}`, with about {} bytes of stack each, is past the \
             limit of {limit} on {}; use smaller groups, or {remedy}",
            self.code.entry,
            self.private_bytes(stack_size),
            self.queue.hardware.name
        ))
    }

    /// Builds the program again if its stack is smaller than `size`, or too large for `items`.
    fn resize_stack(&self, program: &mut Program, items: u64, size: u64) -> Result<()> {
        let (size, old) = (size.max(LEAST_STACK), program.stack_size);
        self.check_private_memory(items, size)?;
        let old_fits = items <= program.most_items && self.check_private_memory(items, old).is_ok();
        let must_change = size > old || size < old && !old_fits;
        let Some(at) = self.code.stack_size_at.filter(|_| must_change) else { return Ok(()) };
        if size > MOST_STACK {
            return Err(Error::Limit(format!(
                "a stack of {size} bytes is past OpenCL's limit of {MOST_STACK}; lower WARPWAY_STACK_SIZE"
            )));
        }
        if program.has_run && self.code.has_statics {
            return Err(Error::Invalid(format!(
                "on OpenCL a stack of another size would reset the statics of `{}`; set the stack's size \
                 before the first launch",
                self.code.entry
            )));
        }
        let mut code = self.code.clone();
        code.module[at as usize..][..4].copy_from_slice(&(size as u32).to_le_bytes());
        *program = prepare(&self.queue, &code)?;
        Ok(())
    }

    fn check_limits(&self, program: &Program, launch: &Launch<'_>) -> Result<()> {
        let (hardware, geometry) = (&self.queue.hardware, &launch.geometry);
        let extents = geometry.group_size.into_iter().zip(&hardware.group_extents).zip([
            "items along x",
            "items along y",
            "items along z",
        ]);
        let mut limits = extents.map(|((size, &limit), unit)| (size, limit, unit)).chain([
            (geometry.items_in_group(), program.most_items, "items"),
            (
                program.shared + self.shared_bytes(launch),
                hardware.shared_bytes,
                "bytes of shared memory",
            ),
        ]);
        match limits.find(|(size, limit, _)| size > limit) {
            // Intel's runtime for CPUs works its limit out from the kernel's private memory.
            Some((items, limit, "items")) if !hardware.is_gpu => {
                Err(self.lack_of_stack(items, program.stack_size, &format!("{limit} items")))
            }
            Some((size, limit, unit)) => Err(Error::Limit(format!(
                "a group of {size} {unit} is past the limit of {limit} on {}",
                hardware.name
            ))),
            None => Ok(()),
        }
    }

    fn shared_bytes(&self, launch: &Launch<'_>) -> u64 {
        let is_used = self.code.bindings.iter().any(|binding| binding.value == Bound::Shared);
        if is_used { launch.shared + SHARED_ALIGN } else { 0 }
    }
}

/// Whether a module loads an address, or makes one of a number.
fn follows_pointers(module: &[u8]) -> bool {
    let (words, mut pointers) = (words::of(module), BTreeSet::new());
    let follows = |&(_, opcode, operands): &(usize, u32, &[u32])| {
        pointers.extend(operands.first().filter(|_| opcode == TYPE_POINTER).copied());
        opcode == INTEGER_TO_POINTER
            || opcode == LOAD && operands.first().is_some_and(|ty| pointers.contains(ty))
    };
    words::instructions(&words).is_none_or(|all| all.iter().any(follows))
}

fn prepare(queue: &Arc<Queue>, code: &SpirvCode) -> Result<Program> {
    let name = |name: &str| {
        CString::new(name).map_err(|_| Error::Invalid(format!("{name:?} is no name of a kernel")))
    };
    let is_steered = queue.hardware.is_pocl_on_cpu();
    let steered = is_steered.then(|| pocl::steer(&code.module, code.function)).flatten();
    let mut program = Program::of(queue, steered.as_deref().unwrap_or(&code.module))?;
    program.stack_size = code.stack_size().unwrap_or(0);
    if let Some(initializer) = &code.initializer {
        program.create_kernel(&name(initializer)?)?;
        // SAFETY: it has no parameters, and writes only the module's own variables.
        unsafe { program.enqueue([1; 3], [1; 3])? };
    }
    program.create_kernel(&name(&code.entry)?)?;
    Ok(program)
}

/// OpenCL takes only null, or an address within an allocation. An empty buffer has neither, but
/// any address that is aligned as well will do for it.
fn passable(address: u64, allocations: &BTreeSet<u64>) -> u64 {
    let is_empty = address.is_power_of_two() && address <= ALIGNMENT as u64;
    allocations.first().copied().filter(|_| is_empty).unwrap_or(address)
}

impl Executable for Kernel {
    fn preferred_group(&self, _: u64, _: bool, stack_size: u64) -> u64 {
        let (mut program, hardware) = (lock(&self.program), &self.queue.hardware);
        // The driver's limit follows the stack. If this fails, so does the launch, which says why.
        let _ = self.resize_stack(&mut program, 1, stack_size);
        let by_stack = if hardware.is_gpu {
            u64::MAX
        } else {
            GROUP_STACK / self.private_bytes(stack_size.max(program.stack_size)).max(1)
        };
        let limits =
            hardware.group_extents.iter().take(2).copied().chain([program.most_items, by_stack]);
        1 << limits.fold(256, u64::min).max(1).ilog2()
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let mut program = lock(&self.program);
        let items = launch.geometry.items_in_group();
        self.resize_stack(&mut program, items, launch.state[slot::STACK_SIZE as usize])?;
        self.check_limits(&program, launch)?;
        let (allocations, mut arguments) =
            (lock(&self.queue.allocations), launch.arguments.iter().copied());
        for &Binding { value: bound, index, size, .. } in &self.code.bindings {
            let value = match bound {
                Bound::Shared => Some(null()),
                Bound::State(slot) => {
                    launch.state.get(slot as usize).map(|word| (&raw const *word).cast())
                }
                _ => arguments.next(),
            };
            let value = value.ok_or_else(|| {
                Error::Invalid("the kernel's code does not match its signature".into())
            })?;
            // SAFETY: each value has the size of its parameter, and OpenCL copies it.
            let status = unsafe {
                match (bound, size) {
                    (Bound::Shared, _) => {
                        let size = self.shared_bytes(launch) as usize;
                        kernel::set_kernel_arg(program.kernel, index, size, null())
                    }
                    (_, 0) => {
                        let address =
                            passable(value.cast::<u64>().read_unaligned(), &allocations.own);
                        let address = address as *const c_void;
                        kernel::set_kernel_arg_svm_pointer(program.kernel, index, address)
                    }
                    _ => kernel::set_kernel_arg(program.kernel, index, size as usize, value.cast()),
                }
            };
            status.explain("pass an argument")?;
        }
        // Such a kernel may find the address of any allocation, and the driver takes time for each.
        let all = allocations.own.iter().chain(&allocations.foreign).copied();
        let all: Vec<u64> = if self.follows_pointers { all.collect() } else { Vec::new() };
        if !all.is_empty() {
            let (size, start) = (size_of_val(&all[..]), all.as_ptr().cast());
            // SAFETY: the list has this size, and the lock keeps what it names alive.
            unsafe {
                kernel::set_kernel_exec_info(
                    program.kernel,
                    CL_KERNEL_EXEC_INFO_SVM_PTRS,
                    size,
                    start,
                )
            }
            .explain("name the kernel's memory")?;
        }
        program.has_run = true;
        let (size, count) = (launch.geometry.group_size, launch.geometry.group_count);
        // SAFETY: the arguments are set, and the rest is the caller's promise.
        unsafe {
            program.enqueue(
                [0, 1, 2].map(|at| (size[at] * count[at]) as usize),
                size.map(|it| it as usize),
            )
        }
    }
}
