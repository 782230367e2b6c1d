//! OpenCL C, through clang and through SPIR-V, against Intel's runtime compiling the same source.

use super::{Bench, lines, warpway};
use crate::Result;

const CLANG: &str = "--target=spir64 -cl-std=CL2.0 -w -c -emit-llvm";
/// The rows that a kernel may write, as `tests/languages/opencl/check.h` describes them.
const ROWS: usize = 220;

#[derive(Clone, Copy)]
struct Case<'a> {
    file: &'a str,
    kernel: &'a str,
    options: &'a str,
    grid: [usize; 2],
    group: [usize; 2],
    /// The bytes behind its `local` pointers.
    locals: &'a [usize],
}

impl<'a> Case<'a> {
    fn of(file: &'a str) -> Case<'a> {
        Case { file, kernel: file, options: "", grid: [512, 1], group: [64, 1], locals: &[] }
    }

    /// The words of a row.
    fn row(&self) -> usize {
        1 + self.grid[0] * self.grid[1]
    }

    fn compile(&self, bench: &Bench<'_>, clang: &str, level: &str) -> Result {
        let Case { file, options, .. } = self;
        bench
            .call(clang, &format!("{CLANG} {level} {options} $/opencl/{file}.cl -o kernels.bc"))
            .map(drop)
    }

    fn reference(&self, bench: &Bench<'_>) -> Result<String> {
        let Case { file, kernel, options, grid: [x, y], group: [width, height], locals } = self;
        let libraries = bench.tools.opencl.join("lib");
        if !bench.folder.join("reference").exists() {
            let mut clang = bench.command("clang-22", "$/opencl/reference.c -o reference");
            clang
                .arg(libraries.join("libOpenCL.so.1"))
                .args(["-Xlinker", "-rpath", "-Xlinker"])
                .arg(&libraries);
            Bench::finish(clang, 0)?;
        }
        let words = ROWS * self.row();
        let arguments = format!("$/opencl/{file}.cl {kernel} {x} {y} {width} {height} {words}");
        let mut reference = bench.command(bench.folder.join("reference"), &arguments);
        let headers = crate::project::root().join("tests/languages/opencl");
        reference
            .arg(format!("-cl-std=CL2.0 -w -DREFERENCE {options} -I \"{}\"", headers.display()));
        reference.args(locals.iter().map(usize::to_string));
        Bench::finish(reference, 0).map(|[out, _]| out)
    }

    fn run(&self, bench: &Bench<'_>, input: &str, device: &str) -> Result<String> {
        let Case { kernel, grid: [x, y], group: [width, height], locals, .. } = self;
        let locals: String = locals.iter().map(|bytes| format!(" local:{bytes}")).collect();
        let shape = format!("--grid {x}x{y} --group {width}x{height}");
        let arguments = format!("--print 0 -- u64[{}]{locals}", ROWS * self.row());
        bench.call(
            warpway(),
            &format!("run {input} --kernel {kernel} --device {device} {shape} {arguments}"),
        )
    }

    /// Lists each check that some item fails.
    fn judge(&self, found: &str, expected: &str) -> Result {
        let words =
            |text: &str| text.lines().map(str::parse).collect::<std::result::Result<Vec<u64>, _>>();
        let (found, expected) = (words(found)?, words(expected)?);
        let rows = found.chunks(self.row()).zip(expected.chunks(self.row()));
        let mut failures = Vec::new();
        for (number, (found, expected)) in rows.enumerate() {
            let (line, bits, ulps) =
                (expected[0] >> 32, expected[0] >> 16 & 0xff, expected[0] & 0xffff);
            let differs = |&item: &usize| !is_near(found[item], expected[item], bits, ulps);
            if let Some(at) =
                (found[0] != expected[0]).then_some(0).or((1..self.row()).find(differs))
            {
                let (item, found, expected) = (at as isize - 1, found[at], expected[at]);
                failures.push(format!(
                    "row {number}, line {line}: item {item} has {found:#x}, not {expected:#x}"
                ));
            }
        }
        let is_whole = found.len() == expected.len()
            && expected[0] != 0
            && expected[(ROWS - 1) * self.row()] == 0;
        match failures.is_empty() && is_whole {
            true => Ok(()),
            false => {
                Err(format!("{} {}:\n{}", self.kernel, self.options, failures.join("\n")).into())
            }
        }
    }
}

/// Whether two floats of `bits` bits are within `ulps`. With no bits, they are integers.
fn is_near(a: u64, b: u64, bits: u64, ulps: u64) -> bool {
    let infinity: u64 = match bits {
        16 => 0x7c00,
        32 => 0x7f80_0000,
        64 => 0x7ff << 52,
        _ => return a == b,
    };
    let [x, y] = [a, b].map(|it| it & !(1 << (bits - 1)));
    match (x > infinity, y > infinity) {
        (false, false) => (a ^ b) >> (bits - 1) == 0 && x.abs_diff(y) <= ulps,
        (first, second) => first && second,
    }
}

fn all(outcomes: impl IntoIterator<Item = Result>) -> Result {
    let failures: Vec<_> =
        outcomes.into_iter().filter_map(|it| Some(it.err()?.to_string())).collect();
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

fn check(bench: &Bench<'_>, case: Case<'_>) -> Result {
    case.compile(bench, "clang-22", "-O0")?;
    case.judge(&case.run(bench, "kernels.bc", "cpu")?, &case.reference(bench)?)
}

pub(super) fn math(bench: &Bench<'_>) -> Result {
    let types = ["-DT=float", "-DT=double", "-DT=half"];
    all(types.map(|options| check(bench, Case { options, ..Case::of("math") })))
}

pub(super) fn builtins(bench: &Bench<'_>) -> Result {
    all(["integers", "conversions", "vectors"].map(|file| check(bench, Case::of(file))))
}

pub(super) fn launches(bench: &Bench<'_>) -> Result {
    let groups =
        Case { grid: [48, 6], group: [24, 3], locals: &[73, 72 * 32], ..Case::of("groups") };
    let rows = |kernel| Case { kernel, grid: [144, 1], group: [72, 1], locals: &[], ..groups };
    groups.compile(bench, "clang-14", "-O0")?;
    bench.call("llvm-spirv-15", "kernels.bc -o kernels.spv")?;
    groups.compile(bench, "clang-22", "-O2")?;
    all([groups, rows("atomics"), rows("subgroups")].map(|case| {
        let expected = case.reference(bench)?;
        case.judge(&case.run(bench, "kernels.bc", "cpu")?, &expected)?;
        case.judge(&case.run(bench, "kernels.spv", "emulate:ptx")?, &expected)
    }))?;
    // This line is PoCL's, since Intel's runtime crashes on it.
    let printed = "  1.0,  2.5, -3.0|0xfa,0x1|-1,1099511627776|text|4294967295%\n0";
    for input in ["kernels.bc", "kernels.spv"] {
        let launch = format!("{input} --kernel prints --grid 8 --print 0 -- u64[1]");
        bench.runs_on("cpu", &launch, printed)?;
    }

    let sum = "--kernel sum --grid 64 --group 32 --print 0 -- u64[2] u32:7,3,4 local:256";
    let sums = lines([0..32, 32..64].map(|items| items.map(|item| 7 * item + 5).sum()));
    Case::of("small").compile(bench, "clang-14", "-O2")?;
    bench.runs_on("cpu", &format!("kernels.bc {sum}"), &sums)?;
    bench.call("llvm-spirv-15", "kernels.bc -o khronos.spv")?;
    bench.works_everywhere(&format!("khronos.spv {sum}"), &sums)?;
    Case::of("small").compile(bench, "clang-22", "-O0 -g")?;
    for input in ["kernels.bc", "khronos.spv"] {
        let fixed = |group| {
            format!("{input} --kernel fixed --grid 8x2 --group {group} --print 0 -- u64[1]")
        };
        bench.runs_on("cpu", &fixed("4x2"), "1")?;
        bench.fails(
            3,
            &format!("run --device cpu {}", fixed("8")),
            &["groups of 4x2x1", "8x1x1"],
        )?;
        bench.is_refused(input, "image", &["unsupported", "read_imageui"])?;
        bench.is_refused(input, "unknown", &["to_local"])?;
    }
    bench.call("clang-22", "--target=spir -cl-std=CL2.0 -w -c -emit-llvm $/opencl/small.cl")?;
    bench.is_refused("small.bc", "sum", &["32-bit", "spir64"])
}
