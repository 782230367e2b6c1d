//! Random kernels give the same results and faults as vector code and as scalar code.

mod bounds;
mod random;
#[path = "../seeded/mod.rs"]
mod seeded;

use warpway::raw::{Argument, Image, Program};
use warpway::{Device, Grid};

use random::{INPUTS, OUTPUTS};
use seeded::Random;
use warpway_compiler::{Compiler, Input, Job, Source, Stage, Toolchain};

const ITEMS: usize = 200;

/// The output, and the fault with the item that met it.
fn run(image: &[u8], (salt, width): (u32, u64)) -> (Vec<u32>, Option<String>) {
    let device = Device::open_named("cpu").unwrap();
    let mut random = Random(salt.into());
    let inputs =
        device.upload(&(0..INPUTS).map(|_| random.next() as u32).collect::<Vec<_>>()).unwrap();
    let outputs = device.zeros::<u32>(ITEMS * OUTPUTS).unwrap();
    let buffers = [&inputs, &outputs].map(Argument::buffer);
    let arguments =
        [buffers[0], buffers[1], Argument::int(salt.into(), 32), Argument::int(width, 64)];
    // SAFETY: the compiler has just made the image, and the kernel checks or masks its indices.
    let outcome = unsafe {
        let program = Program::load(&device, Image::from_bytes(image).unwrap()).unwrap();
        // One group runs in order, so the first item to fault is the one reported.
        program.launch(Grid::groups([1], [ITEMS]), &arguments)
    };
    (outputs.to_vec().unwrap(), outcome.err().map(|error| format!("{error:?}")))
}

#[test]
fn avx2_code_agrees_with_scalar_code() {
    agrees_with_scalar_code("cpu:avx2");
}

#[test]
fn avx512_code_agrees_with_scalar_code() {
    agrees_with_scalar_code("cpu:avx512");
}

fn agrees_with_scalar_code(target: &str) {
    if let Err(lack) = Device::open_named(target) {
        return eprintln!("NOT CHECKED: {lack}");
    }
    let mut compiler = Compiler::new(Toolchain::find().unwrap()).unwrap();
    let vectorized = std::rc::Rc::new(std::cell::Cell::new(0));
    let count = vectorized.clone();
    compiler.observe(move |stage, _, text| {
        count.update(|count| {
            count
                + u64::from(
                    stage == Stage::Optimized
                        && text.contains("\nholds")
                        && text.contains(" x i32>"),
                )
        });
    });

    let seeds = seeded::seeds(40);
    let mut faults = 0;
    for seed in seeds.clone() {
        let text = random::kernel(seed, ITEMS);
        let [scalar, vector] = ["cpu:baseline", target].map(|target| {
            let source = Source::new([Input::Bytes("random.ll".into(), text.clone().into())], "k");
            let compiled = compiler.compile(&Job::new(source, vec![target.into()]));
            compiled.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}")).image
        });
        for launch in [(1, 64), (2, 37), (0x8000_0003, 1000), (12, 3)] {
            let expected = run(&scalar, launch);
            faults += u64::from(expected.1.is_some());
            assert!(run(&vector, launch) == expected, "seed {seed}, launch {launch:?}:\n{text}");
        }
    }
    let total = seeds.end - seeds.start;
    eprintln!("{} of {total} vectorised; {faults} launches faulted", vectorized.get());
    assert!(vectorized.get() * 2 > total && faults * 5 > total);
}
