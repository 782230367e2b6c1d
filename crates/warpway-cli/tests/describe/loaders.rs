//! The APIs that a description can name. Those of GPUs are played by the emulator.

use std::collections::BTreeMap;
use std::ffi::{CString, c_void};
use std::path::Path;
use std::process::Command;
use std::ptr::{null, null_mut};

use cl3::{command_queue, context, device, kernel, memory, platform, program};
use serde_json::Value;
use warpway_compiler::{Job, Source, Toolchain, Worker};
use warpway_emulator::{Family, Gpu, Launch, Module, Program};
use warpway_image::{Code, Image};

#[derive(Clone)]
pub enum Passed {
    Buffer(u64),
    Bytes(Vec<u8>),
    /// Its length.
    Shared(usize),
}

/// Bytes for an offset in a symbol, or else in the CPU's state.
pub type State = (Option<String>, usize, Vec<u8>);

pub trait Loader {
    /// Zeroed memory.
    fn allocate(&mut self, length: usize) -> u64;
    fn write(&mut self, address: u64, bytes: &[u8]);
    fn read(&mut self, address: u64, length: usize) -> Vec<u8>;
    /// Runs one group to its end.
    fn launch(&mut self, parameters: &[Passed], state: &[State], items: u32, shared: u32);
}

pub fn open(description: &Value, file: &Path, source: &Path) -> Box<dyn Loader> {
    let entry = description["entry"].as_str().unwrap();
    let family = match description["api"].as_str().unwrap() {
        "cpu" => return Box::new(Cpu::open(file, entry)),
        "opencl" => {
            return Box::new(OpenCl::open(file, entry, description["initializer"].as_str()));
        }
        "vulkan" => return Box::new(Vulkan::open(file, description)),
        "cuda" => Family::Ptx,
        "hip" => Family::Gcn,
        "metal" => Family::Metal,
        other => panic!("no API is called {other}"),
    };
    // In place of the vendor's compiler, which would start from the file.
    let mut worker = Command::new(env!("CARGO_BIN_EXE_warpway"));
    worker.arg("--worker");
    let target = format!("emulate:{}", description["target"].as_str().unwrap());
    let job = Job::new(Source::new([source], "k"), vec![target]);
    let compiled = Worker::new(worker, Toolchain::find().unwrap()).compile(&job).unwrap();
    assert!(family != Family::Metal || compiled.files[0] == std::fs::read(file).unwrap());
    let code = Image::from_bytes(&compiled.image).unwrap().builds.remove(0).code;
    let Code::Emulated(program) = code else { panic!("it is not for the emulator") };
    let mut gpu = Gpu::new(family);
    let module = gpu.load(Program::from_bytes(&program).unwrap());
    Box::new(Emulated { gpu, module, family })
}

impl Passed {
    fn bytes(&self) -> Vec<u8> {
        match self {
            Passed::Buffer(address) => address.to_le_bytes().into(),
            Passed::Bytes(bytes) => bytes.clone(),
            Passed::Shared(_) => panic!("only OpenCL has such parameters"),
        }
    }
}

struct Emulated {
    gpu: Gpu,
    module: Module,
    family: Family,
}

impl Loader for Emulated {
    fn allocate(&mut self, length: usize) -> u64 {
        self.gpu.allocate(length).unwrap()
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.gpu.bytes(address, bytes.len()).unwrap().copy_from_slice(bytes);
    }

    fn read(&mut self, address: u64, length: usize) -> Vec<u8> {
        self.gpu.bytes(address, length).unwrap().into()
    }

    fn launch(&mut self, parameters: &[Passed], state: &[State], items: u32, shared: u32) {
        for (symbol, offset, bytes) in state {
            let address = self.module.variable(symbol.as_ref().unwrap()).unwrap().0;
            self.write(address + *offset as u64, bytes);
        }
        let places = self.module.parameters();
        let mut arguments = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let offset =
                if self.family == Family::Metal { 8 * index } else { places[index].0 as usize };
            arguments.resize(offset, 0);
            arguments.extend(parameter.bytes());
        }
        let (group_size, group_count, arguments) = ([items, 1, 1], [1; 3], &arguments);
        let launch = Launch { group_size, group_count, arguments, shared, stack: 64 << 10 };
        self.gpu.launch(&self.module, &launch).unwrap();
    }
}

struct Cpu {
    library: libloading::Library,
    entry: String,
}

impl Cpu {
    fn open(object: &Path, entry: &str) -> Cpu {
        let library = object.with_extension("so");
        let mut link = Command::new("cc");
        assert!(link.args(["-shared", "-o"]).args([&library, object]).status().unwrap().success());
        // SAFETY: the library is our own kernel, and has no constructors.
        Cpu { library: unsafe { libloading::Library::new(&library) }.unwrap(), entry: entry.into() }
    }
}

impl Loader for Cpu {
    fn allocate(&mut self, length: usize) -> u64 {
        (vec![0u8; length + 512].leak().as_mut_ptr() as u64).next_multiple_of(512)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        // SAFETY: the range lies within what `allocate` has leaked.
        unsafe { (address as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) };
    }

    fn read(&mut self, address: u64, length: usize) -> Vec<u8> {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts(address as *const u8, length) }.into()
    }

    fn launch(&mut self, parameters: &[Passed], state: &[State], items: u32, _: u32) {
        type Entry = unsafe extern "C" fn(*const *const u8, *const u64, u64, u64);
        let (words, items) = (self.allocate(256), items.into());
        state.iter().for_each(|(_, offset, bytes)| self.write(words + *offset as u64, bytes));
        let values: Vec<_> = parameters.iter().map(Passed::bytes).collect();
        let values: Vec<_> = values.iter().map(|value| value.as_ptr()).collect();
        let launch = [words, 0, items, 1, 1, items, 1, 1, 1, 1, 1];
        // SAFETY: this is the entry's documented type, and each parameter has its value.
        unsafe {
            let entry = self.library.get::<Entry>(self.entry.as_bytes()).unwrap();
            entry(values.as_ptr(), launch.as_ptr(), 0, 1);
        }
    }
}

/// Its addresses are handles of buffers.
struct OpenCl {
    context: *mut c_void,
    queue: *mut c_void,
    kernel: *mut c_void,
}

impl OpenCl {
    fn open(file: &Path, entry: &str, initializer: Option<&str>) -> OpenCl {
        let platform = platform::get_platform_ids().unwrap()[0];
        let device = device::get_device_ids(platform, device::CL_DEVICE_TYPE_ALL).unwrap()[0];
        let context = context::create_context(&[device], null(), None, null_mut()).unwrap();
        // SAFETY: the device is the context's.
        let queue =
            unsafe { command_queue::create_command_queue_with_properties(context, device, null()) };
        let built =
            program::create_program_with_il(context, &std::fs::read(file).unwrap()).unwrap();
        program::build_program(built, &[device], c"-cl-std=CL3.0", None, null_mut()).unwrap();
        let open = |name| {
            let kernel = kernel::create_kernel(built, &CString::new(name).unwrap()).unwrap();
            OpenCl { context, queue: queue.unwrap(), kernel }
        };
        initializer.into_iter().for_each(|name| open(name).launch(&[], &[], 1, 0));
        open(entry)
    }
}

impl Loader for OpenCl {
    fn allocate(&mut self, length: usize) -> u64 {
        let (flags, mut zeros) = (memory::CL_MEM_COPY_HOST_PTR, vec![0u8; length]);
        // SAFETY: there are this many zeros.
        unsafe { memory::create_buffer(self.context, flags, length, zeros.as_mut_ptr().cast()) }
            .unwrap() as u64
    }

    fn write(&mut self, buffer: u64, bytes: &[u8]) {
        let (buffer, length, from) = (buffer as *mut c_void, bytes.len(), bytes.as_ptr().cast());
        if length > 0 {
            // SAFETY: the call waits, and the slice has this length.
            unsafe {
                command_queue::enqueue_write_buffer(
                    self.queue,
                    buffer,
                    1,
                    0,
                    length,
                    from,
                    0,
                    null(),
                )
            }
            .unwrap();
        }
    }

    fn read(&mut self, buffer: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0u8; length];
        let (buffer, to) = (buffer as *mut c_void, bytes.as_mut_ptr().cast());
        // SAFETY: as above.
        unsafe {
            command_queue::enqueue_read_buffer(self.queue, buffer, 1, 0, length, to, 0, null())
        }
        .unwrap();
        bytes
    }

    fn launch(&mut self, parameters: &[Passed], state: &[State], items: u32, _: u32) {
        assert!(state.is_empty());
        let items = &(items as usize);
        // SAFETY: each value has the size that is given, and all are set before the launch.
        unsafe {
            for (index, parameter) in (0..).zip(parameters) {
                match parameter {
                    Passed::Shared(length) => {
                        kernel::set_kernel_arg(self.kernel, index, *length, null())
                    }
                    _ => {
                        let bytes = parameter.bytes();
                        kernel::set_kernel_arg(
                            self.kernel,
                            index,
                            bytes.len(),
                            bytes.as_ptr().cast(),
                        )
                    }
                }
                .unwrap();
            }
            command_queue::enqueue_nd_range_kernel(
                self.queue,
                self.kernel,
                1,
                null(),
                items,
                items,
                0,
                null(),
            )
            .unwrap();
        }
        command_queue::finish(self.queue).unwrap();
    }
}

/// On a device that does not offer subnormal numbers.
struct Vulkan {
    host: plain_vulkan::Host,
    module: Vec<u8>,
    description: Value,
    buffers: BTreeMap<u64, plain_vulkan::Buffer>,
}

impl Vulkan {
    fn open(file: &Path, description: &Value) -> Vulkan {
        let mut module = std::fs::read(file).unwrap();
        for request in description["shader"]["requests"].as_array().unwrap().iter().rev() {
            let [offset, size] = ["offset", "size"].map(|key| super::number(&request[key]));
            module.drain(offset..offset + size);
        }
        Vulkan {
            host: plain_vulkan::Host::open(false).unwrap(),
            module,
            description: description.clone(),
            buffers: BTreeMap::new(),
        }
    }

    fn exchange(&self, address: u64, mut bytes: Vec<u8>, reads: bool) -> Vec<u8> {
        let (start, &buffer) = self.buffers.range(..=address).next_back().unwrap();
        // SAFETY: the range lies within what `allocate` has made.
        unsafe { self.host.exchange(buffer, address - start, &mut bytes, reads) }.unwrap();
        bytes
    }
}

impl Loader for Vulkan {
    fn allocate(&mut self, length: usize) -> u64 {
        let buffer = self.host.upload(&vec![0; length + 512]).unwrap();
        self.buffers.insert(buffer.address, buffer);
        buffer.address.next_multiple_of(512)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.exchange(address, bytes.into(), false);
    }

    fn read(&mut self, address: u64, length: usize) -> Vec<u8> {
        self.exchange(address, vec![0; length], true)
    }

    fn launch(&mut self, parameters: &[Passed], _: &[State], items: u32, shared: u32) {
        let &[Passed::Buffer(block)] = parameters else { panic!("a shader takes only its block") };
        let mut pushed = [self.read(block, 120), block.to_le_bytes().into()].concat();
        pushed[..24].copy_from_slice([0u32, 0, 0, 1, 1, 1].map(u32::to_le_bytes).as_flattened());
        let [own, unit] =
            [&self.description["shared_bytes"], &self.description["shader"]["shared_unit"]]
                .map(|it| super::number(it) as u32);
        // SAFETY: the module is the compiler's, and gets what its description lists.
        unsafe {
            let pipeline = self
                .host
                .pipeline(&self.module, &[(0, items), (3, (own + shared).div_ceil(unit)), (7, 1)])
                .unwrap();
            self.host.run(&[self.host.prepare(pipeline, &[], &pushed, [1, 1]).unwrap()]).unwrap();
        }
    }
}
